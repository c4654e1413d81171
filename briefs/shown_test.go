package briefs

import (
	"strings"
	"testing"
)

func TestWhatAPageHidesIsLeftOut(t *testing.T) {
	for _, markdown := range []string{
		"a <!-- UNSEEN --> b", "<!--\n\nUNSEEN\n\n-->", "a\r\n<!-- UNSEEN", "<!--\n```\nUNSEEN\n```\n-->",
		"[//]: # (UNSEEN)", "[UNSEEN]: <>", "> [x]: /url\n> 'a\n> UNSEEN'", "[^1]: a\n\n    UNSEEN", "[a][UNSEEN]\n\n[unseen]: /url",
		"![UNSEEN](a.png)", `[a](/url "UNSEEN")`, "[a](https://x.test/UNSEEN)", `<img alt="> UNSEEN" src=a>`, "a <b\ntitle=UNSEEN>",
		"<? UNSEEN ?>", "<![CDATA[UNSEEN]]>", "<!X UNSEEN>", "<svg><desc>UNSEEN</desc></svg>", "```go UNSEEN\na\n```",
		"<div>\n```\n<!-- UNSEEN -->\n```", "<div>\n`<!-- UNSEEN -->`", "\\`<!-- UNSEEN -->`", "`a\nb` <!-- UNSEEN --> `c`",
		"- ```\n  a\n  ```\n  <!-- UNSEEN -->", "- a\n  ```\n<!-- UNSEEN -->\n```", "- a\n\n    <!-- UNSEEN -->", "a\n    <!-- UNSEEN -->",
		"``` `a`\n<!-- UNSEEN -->\n```", "`\u200b``\n<!-- UNSEEN -->\n```", "````\n```\n````\n<!-- UNSEEN -->",
		"| a |\n|---|\n| b | UNSEEN |", "a | b\n-|-\nc | d | UNSEEN", "```mermaid\n%% UNSEEN\n```",
	} {
		if got := shownText(markdown, false); strings.Contains(got, "UNSEEN") {
			t.Errorf("%q gave %q", markdown, got)
		}
	}
	if got := shownText("a\U000e0041\u200b\u200d&#xE0042;\u202eb\ufe01", false); got != "ab" {
		t.Errorf("invisible characters gave %+q", got)
	}
}

func TestWhatAPageShowsIsKept(t *testing.T) {
	for _, markdown := range []string{
		"```html\n<!-- a -->\n<b id=c>\n```\nd", "- a\n  ~~~\n  <!-- b -->\n  ~~~\n", "Use `<!-- a -->`, `A | B` and ``Vec<`T`>``.", "a\n\n    <!-- b -->\n",
		"| a | b |\n|---|:-:|\n| c \\| d | e |\n\nf | g | h",
		"a < b > c, m[i][j] and <https://x.test>", "[error]: it failed at once", "[docs](https://x.test/a_(b))", "👩\u200d💻 ❤\ufe0f 修复", "- [ ] a\n- [x] b",
	} {
		if got := shownText(markdown, true); got != markdown {
			t.Errorf("%q gave %q", markdown, got)
		}
	}
}

func TestAReviewersHiddenTextIsLeftOut(t *testing.T) {
	got := Feedback{Threads: []Thread{{Remarks: []Remark{{Author: "a", Body: "Rename it. <!-- UNSEEN -->"}}}}}.Text(0, 0, "wavedeck")
	if !strings.Contains(got, "Rename it.") || strings.Contains(got, "UNSEEN") {
		t.Errorf("the worker is told %q", got)
	}
}
