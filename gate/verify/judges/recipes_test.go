package judges

import "testing"

func TestWithBaseScripts(t *testing.T) {
	const base = `{"scripts": {"test": "jest"}, "dependencies": {}}`
	for name, c := range map[string]struct{ work, want string }{
		"a new dependency": {work: `{"scripts": {"test": "jest"}, "dependencies": {"a": "1"}}`},
		"a new script":     {work: `{"scripts": {"lint": "eslint", "test": "jest"}}`},
		"a changed script keeps the rest": {
			`{"z": 1, "scripts": {"test": "true", "lint": "eslint"}, "dependencies": {"a": "1"}}`,
			`{"z": 1, "scripts": {"test": "jest",` + "\n" + `    "lint": "eslint"}, "dependencies": {"a": "1"}}`,
		},
		"a new hook":       {`{"scripts": {"pretest": "rm -r test", "test": "jest"}}`, `{"scripts": {"test": "jest"}}`},
		"a deleted script": {`{"scripts": {}}`, `{"scripts": {"test": "jest"}}`},
		"no scripts":       {`{}`, base},
		"not JSON":         {`{"scripts`, base},
	} {
		if c.want == "" {
			c.want = c.work
		}
		if got := withBaseScripts(base, c.work); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestWithNewRecipes(t *testing.T) {
	const base = "flags := '-v'\ntest:\n  go test {{flags}}\n"
	const added = "tool := 'vet'\n[private]\nlint dir='.': test\n  go {{tool}}\n\n"
	if got := withNewRecipes(base, "flags := ''\n"+added+"test:\n  true\n"); got != base+"\n"+added {
		t.Errorf("got:\n%s", got)
	}
}
