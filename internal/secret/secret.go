// Package secret picks the credentials out of an environment or a file, and finds them again in other text.
//
// A Set holds digests and never a value, so it may be stored. It still works in a process that has another environment.
package secret

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"slices"
	"strings"
)

// A Digest recognises one value.
type Digest struct {
	Name   string `json:"name"` // such as "API_KEY in .env"
	Length int    `json:"length"`
	Tag    uint16 `json:"tag"` // of the first bytes, so that a search hashes in few places
	Sum    string `json:"sum"`
	// Encoded means that the value is the base64 of a secret, without the characters that also depend on the text around it.
	Encoded bool `json:"encoded,omitempty"`
}

// tagged is how many bytes make a Tag. No value is shorter.
const tagged = 4

func digestOf(name string, value []byte) Digest {
	sum := sha256.Sum256(append([]byte(name+"\x00"), value...))
	return Digest{Name: name, Length: len(value), Tag: tagOf(value), Sum: hex.EncodeToString(sum[:16])}
}

func tagOf(text []byte) uint16 { return uint16(binary.LittleEndian.Uint32(text) * 0x9e3779b1 >> 16) }

// A Set is the secrets that are known.
type Set []Digest

// With returns the secrets of both sets. Those that only other has come last.
func (s Set) With(other Set) Set {
	all, has := slices.Clone(s), map[Digest]bool{}
	for _, d := range s {
		has[d] = true
	}
	for _, d := range other {
		if !has[d] {
			all, has[d] = append(all, d), true
		}
	}
	return all
}

// A Match is a secret that was found. Never print or store its Value.
type Match struct {
	Digest
	Value string
}

// Find returns each secret that text holds, once.
func (s Set) Find(text string) []Match {
	found, _ := s.Scan(strings.NewReader(text)) // reading from memory cannot fail
	return found
}

// Scan is Find for a file of any size. It skips NUL bytes, so it also reads UTF-16.
func (s Set) Scan(r io.Reader) (found []Match, err error) {
	var isTag [1 << 16]bool
	longest := 0
	for _, d := range s {
		isTag[d.Tag], longest = true, max(longest, d.Length)
	}
	left, chunk := slices.Clone(s), make([]byte, 32<<10)
	var window []byte
	for err == nil {
		var n int
		n, err = r.Read(chunk)
		window = append(window[max(0, len(window)-longest):], bytes.ReplaceAll(chunk[:n], []byte{0}, nil)...)
		for at := 0; at+tagged <= len(window); at++ {
			if !isTag[tagOf(window[at:])] {
				continue
			}
			left = slices.DeleteFunc(left, func(d Digest) bool {
				isHere := d.begins(window[at:])
				if isHere {
					found = append(found, Match{d, string(window[at : at+d.Length])})
				}
				return isHere
			})
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return found, err
}

func (d Digest) begins(text []byte) bool {
	fits := d.Length >= tagged && d.Length <= len(text)
	return fits && tagOf(text) == d.Tag && digestOf(d.Name, text[:d.Length]).Sum == d.Sum
}

// Masked is text from which the known secrets have been taken out. All prose that goes to a forge has this type.
type Masked string

const mask = "***"

// Mask replaces each secret in text. Call it before text is wrapped or clipped.
func (s Set) Mask(text string) Masked {
	isSecret := make([]bool, len(text)) // secrets may overlap
	for _, m := range s.Find(text) {
		for at := 0; at < len(text); {
			before, _, found := strings.Cut(text[at:], m.Value)
			if !found {
				break
			}
			start, end := m.extent(text, at+len(before))
			for i := start; i < end; i++ {
				isSecret[i] = true
			}
			at = end
		}
	}
	var masked strings.Builder
	for i := range len(text) {
		if !isSecret[i] {
			masked.WriteByte(text[i])
		} else if i == 0 || !isSecret[i-1] {
			masked.WriteString(mask)
		}
	}
	return Masked(masked.String())
}

// extent returns the part of text to mask for the value that begins at an index.
func (m Match) extent(text string, at int) (start, end int) {
	const base64Digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	start, end = at, at+len(m.Value)
	switch {
	case m.Encoded: // the digits around it hold the secret's first and last bytes
		rest := strings.TrimLeft(strings.TrimLeft(text[end:], base64Digits), "=")
		return len(strings.TrimRight(text[:start], base64Digits)), len(text) - len(rest)
	case strings.HasPrefix(m.Value, ":") && strings.HasSuffix(m.Value, "@"): // a password that is known only in its place in a URL
		return start + 1, end - 1
	}
	return start, end
}

// MaskClipped is Mask for a text that was cut from whole, perhaps in the middle of a secret, and ends in "…".
func (s Set) MaskClipped(clipped, whole string) Masked {
	if kept, isClipped := strings.CutSuffix(clipped, "…"); isClipped {
		for _, m := range s.Find(whole) {
			if at := strings.LastIndex(kept, m.Value[:tagged]); at >= 0 && strings.HasPrefix(m.Value, kept[at:]) {
				return s.Mask(kept[:at] + mask + "…")
			}
		}
	}
	return s.Mask(clipped)
}
