package plan

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/wavedeck/wavedeck/internal/text"
)

// canonical writes n in the JSON Canonicalization Scheme (RFC 8785).
func canonical(b *bytes.Buffer, n *node) error {
	switch n.kind {
	case null:
		b.WriteString("null")
	case stringValue:
		canonicalString(b, n.text)
	case literal:
		if n.canonical == "" {
			return n.errorf("%s is not a number that JSON can hold", text.QuoteShort(n.text))
		}
		b.WriteString(n.canonical)
	default:
		return canonicalItems(b, n)
	}
	return nil
}

func canonicalItems(b *bytes.Buffer, n *node) error {
	items, brackets := n.items, "[]"
	if n.kind == object {
		items, brackets = slices.Clone(items), "{}"
		slices.SortStableFunc(items, func(x, y *node) int {
			return slices.Compare(utf16.Encode([]rune(x.key)), utf16.Encode([]rune(y.key)))
		})
	}
	b.WriteByte(brackets[0])
	for i, item := range items {
		if i > 0 {
			b.WriteByte(',')
		}
		if n.kind == object {
			if i > 0 && items[i-1].key == item.key {
				return item.errorf("key %s is repeated", text.QuoteShort(item.key))
			}
			canonicalString(b, item.key)
			b.WriteByte(':')
		}
		if err := canonical(b, item); err != nil {
			return err
		}
	}
	b.WriteByte(brackets[1])
	return nil
}

// canonicalString cannot use json.Marshal, which always escapes U+2028 and U+2029.
func canonicalString(b *bytes.Buffer, s string) {
	b.WriteByte('"')
	for _, r := range s {
		if i := strings.IndexRune("\"\\\b\t\n\f\r", r); i >= 0 {
			b.Write([]byte{'\\', `"\btnfr`[i]})
		} else if r < 0x20 {
			fmt.Fprintf(b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	b.WriteByte('"')
}
