package briefs

import (
	"strings"
	"testing"
)

func TestTheTitleIsTheFirstLineThatSaysSomething(t *testing.T) {
	long := strings.Repeat("word ", 20)
	for goal, want := range map[string]string{
		"<context>\n# Faster totals\n</context>":        "Faster totals",
		"<task id=\"1\">Cache the totals</task>":        "Cache the totals",
		"<!-- a\ncomment -->\nCache them":               "Cache them",
		"SHOP-7\n\nShow the stock":                      "Show the stock",
		"# Task ID: 3\n# Title: Add login\n# Status: x": "Add login",
		"**ID:** 12\n## Description\nRound the totals":  "Round the totals",
		"SHOP-7: Show the stock":                        "SHOP-7: Show the stock",
		"Close the <div> in Vec<T>":                     "Close the <div> in Vec<T>",
		"Add the Level type for later work. " + long:    "Add the Level type for later work",
		long:                    strings.Repeat("word ", 13) + "word…",
		"<context>\n</context>": "name",
	} {
		if got := (Brief{Name: "name", Goal: goal}).Title(); got != want {
			t.Errorf("the title of %q is %q, want %q", goal, got, want)
		}
	}
}
