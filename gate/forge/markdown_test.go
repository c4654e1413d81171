package forge_test

import (
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/gate/forge"
)

func TestAWorkersMarkdownHidesAndFetchesNothing(t *testing.T) {
	for given, want := range map[string]string{
		"- [x] `Vec<T>` is [here](a)":      "- [x] `Vec<T>` is [here](a)",
		"<!-- a\nhint -->\n<details> <!--": "&lt;details> &lt;!--",
		"![x](http://host/data)":           "!&#91;x](http://host/data)",
		"` <img>":                          "&#96; &lt;img>",
		"- a\n  ```go\n<T>":                "- a\n```go\n<T>\n```",
		"````\n```\n````\n<b>":             "````\n```\n````\n&lt;b>",
		"/merge":                           `\/merge`,
		"_@ann_ &#64;bob &commat;cy":       "_@ ann_ &amp;#64;bob &amp;commat;cy",
		"` @o/team":                        "&#96; &#96;@ o/team&#96;",
		"`a @o/team b`":                    "`a `@ o/team` b`",
		"Fixes\n<!-- -->\n#3":              "Fixes\n(#3)",
	} {
		if got := forge.AsMarkdown(forge.Defuse(given, "")); got != want {
			t.Errorf("%q becomes %q", given, got)
		}
	}
}

func TestAReportKeepsItsShapeInAQuotation(t *testing.T) {
	long := strings.Repeat("word ", 30) + "end"
	given := "## Plan\n\n- [x] " + long + "\nFixes #2, @a @b ![x](y)\n/approve\n```go\na < b"
	want := "> ## Plan\n> \n> - [x] " + long + "\n> Fixes (#2), @ a @ b !&#91;x](y)\n> \\/approve\n> ```go\n> a < b\n> ```"
	if got := forge.AsQuotation(given); got != want {
		t.Errorf("the quotation is\n%s", got)
	}
}
