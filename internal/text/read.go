// Package text reads files as people save them, and makes text from users and
// workers safe to show. Text that it escapes for a terminal has no control
// sequence. Text that it fences for a prompt cannot close its fence.
package text

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

// The limits on input, in bytes.
const (
	MaxMessage  = 1 << 20 // a rendered brief or message
	MaxDocument = 8 << 20 // a settings or plan file
)

// Decode turns a saved file into text with "\n" line ends. It reads UTF-8, and
// UTF-16 that has a byte-order mark; anything else is an error naming the line.
func Decode(b []byte) (string, error) {
	b, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), b)
	if err != nil {
		return "", fmt.Errorf("not text: %w", err)
	}
	line := 0
	for l := range bytes.Lines(b) {
		line++
		if !utf8.Valid(l) || bytes.IndexByte(l, 0) >= 0 {
			return "", apperr.Errorf("line %d is not UTF-8 text", line).WithHint("save it as UTF-8")
		}
	}
	return strings.ReplaceAll(strings.ReplaceAll(string(b), "\r\n", "\n"), "\r", "\n"), nil
}

// A LimitError says that input is past a limit.
type LimitError struct {
	What  string // what the limit is on, such as "a brief"
	Limit int    // in bytes
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("larger than %s, the limit for %s", Size(e.Limit), e.What)
}

// Size writes a number of bytes in the largest unit that divides it.
func Size(n int) string {
	switch {
	case n > 0 && n%(1<<20) == 0:
		return fmt.Sprintf("%d MiB", n>>20)
	case n > 0 && n%(1<<10) == 0:
		return fmt.Sprintf("%d KiB", n>>10)
	}
	return fmt.Sprintf("%d bytes", n)
}

// Read decodes all of r. If r is longer than limit, it stops reading and returns a *LimitError.
// Its errors do not name the input, so the caller must.
func Read(r io.Reader, limit int, what string) (string, error) {
	b, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err != nil {
		return "", withoutPath(err)
	}
	if len(b) > limit {
		return "", &LimitError{what, limit}
	}
	return Decode(b)
}

// ReadFile is Read on a file. Its errors do not name the file either, and the
// error for a missing file matches fs.ErrNotExist.
func ReadFile(path string, limit int, what string) (string, error) {
	return readFile(os.Open, path, limit, what)
}

// Files reads the files that a caller names.
type Files struct {
	Stdin io.Reader                           // is read for the path "-"
	Open  func(path string) (*os.File, error) // nil for os.Open
}

// Read is ReadFile for a path that may be "-".
func (f Files) Read(path string, limit int, what string) (string, error) {
	switch {
	case path == "-":
		return Read(f.Stdin, limit, what)
	case f.Open == nil:
		return ReadFile(path, limit, what)
	}
	return readFile(f.Open, path, limit, what)
}

func readFile(open func(string) (*os.File, error), path string, limit int, what string) (string, error) {
	f, err := open(path)
	if err != nil {
		return "", withoutPath(err)
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.Mode().IsRegular() && info.Size() > int64(limit) {
		return "", &LimitError{what, limit}
	}
	return Read(f, limit, what)
}

func withoutPath(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}

// PasteHint explains a syntax error that comes from pasted text, such as curly quotes.
// It reads the line of the error and the line before. It returns a clause to add to the error, or "".
func PasteHint(doc string, line int) string {
	n := 0
	for l := range strings.Lines(doc) {
		n++
		switch {
		case n < line-1:
			continue
		case n > line:
			return ""
		case strings.HasPrefix(l, "```"):
			return "; remove the Markdown fence"
		case strings.Contains(l, "\u00a0"):
			return "; replace the no-break space with a plain one"
		case strings.ContainsAny(l, "“”‘’"):
			return "; use straight quotes"
		case strings.HasPrefix(strings.TrimSpace(l), "//"):
			return "; remove the // comment"
		}
	}
	return ""
}
