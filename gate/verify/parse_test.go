package verify

import (
	"fmt"
	"strings"
	"testing"
)

func TestCite(t *testing.T) {
	files := []string{"Makefile", "src/a.go", "lib/a.go", "app/[id]/my page.tsx", "é.md"}
	for findings, want := range map[string]string{
		"**src/a.go:12**, and (./Makefile:3-4).":                              "src/a.go:12=1 Makefile:3-4=1 ",
		"a.go:7:2: unused":                                                    "a.go:7=2 ",
		"in app/[id]/my page.tsx:9 and “é.md:1”":                              "app/[id]/my page.tsx:9=1 é.md:1=1 ",
		"gone.go:1 src/gone.xyz:2 xsrc/a.go:3":                                "gone.go:1=0 src/gone.xyz:2=0 xsrc/a.go:3=0 ",
		"at 12:30, 1:2, example.com:443, 127.0.0.1:80, library/node:20, k:12": "",
		"https://example.com/src/a.go:12 /usr/lib/go/src/fmt/print.go:1":      "",
	} {
		var got string
		for _, c := range cite(findings, files) {
			got += fmt.Sprintf("%s=%d ", c.text, len(c.files))
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", findings, got, want)
		}
	}
}

func FuzzCite(f *testing.F) {
	f.Add("see src/a.go:1-2")
	f.Fuzz(func(t *testing.T, input string) {
		for _, c := range cite(input, []string{"src/a.go"}) {
			if !strings.Contains(input, c.text) {
				t.Errorf("%q is not in %q", c.text, input)
			}
		}
	})
}
