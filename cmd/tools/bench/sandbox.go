package main

import (
	"os/exec"
	"strings"
)

// sandboxed compares workers that have a sandbox with those that have none.
func sandboxed(b *bench) {
	w := b.world(100)
	w.start("wavedeck", "report", "--status", "done") // the first dispatch makes the state folder
	last := map[string]string{}
	dispatch := func(flag string) func() float64 {
		return timed(func() {
			last[flag] = w.newName()
			w.run("wavedeck", "dispatch", "--name", last[flag], "--prompt", "Work.", "--check", "true", flag,
				"--", "sh", "-c", "echo new > new; wavedeck report --status done; exec cat")
		})
	}
	verify := func(flag string) func() float64 {
		return timed(func() { w.expectOutput("pass, on snapshot", "wavedeck", "verify", "--again", last[flag]) })
	}
	const with, without = "--sandbox", "--sandbox=false"
	b.print(row{work: "Sandbox, 100 files: dispatch", unit: "ms", against: "without"},
		pairs(31, dispatch(with), dispatch(without)))
	w.run("wavedeck", "gate", "--all")
	b.print(row{work: "Sandbox, 100 files: `verify`", unit: "ms", against: "without"},
		pairs(11, verify(with), verify(without)))
}

// firstCheck compares each worker's first check with and without a sandbox, in a Go project that the user has built.
func firstCheck(b *bench) {
	w := b.world(100)
	// The user's own cache saves compiling the standard library.
	cache := strings.TrimSpace(string(must(exec.CommandContext(b.ctx, "go", "env", "GOCACHE").Output())))
	w.env = append(w.env, "GOCACHE="+cache)
	w.write("repo/go.mod", "module shop\n\ngo 1.22\n")
	w.write("repo/shop.go", `package shop
import ("encoding/json"; "net/http")
func Serve(w http.ResponseWriter, r *http.Request) { json.NewEncoder(w).Encode(r.URL.Path) }
`)
	w.write("repo/shop_test.go", `package shop
import ("net/http/httptest"; "testing")
func TestServe(t *testing.T) {
	w := httptest.NewRecorder()
	if Serve(w, httptest.NewRequest("GET", "/", nil)); w.Body.String() != "\"/\"\n" { t.Fatal(w.Body) }
}
`)
	w.run("git", "add", ".")
	w.run("git", "commit", "-qm", "Add a server")
	w.run("go", "test", "./...")
	verify := func(flag string) func() float64 {
		return func() float64 {
			name := w.newName()
			w.run("wavedeck", "dispatch", "--name", name, "--prompt", "Work.", "--check", "go test ./...", flag,
				"--", "sh", "-c", "echo // "+name+" >> shop.go; wavedeck report --status done; exec cat")
			w.run("wavedeck", "gate", name)
			return timed(func() { w.expectOutput("pass, on snapshot", "wavedeck", "verify", name) })()
		}
	}
	b.print(row{work: "Sandbox, warm caches: the first `go test` check", unit: "ms", against: "without", atMost: 1.3},
		pairs(11, verify("--sandbox"), verify("--sandbox=false")))
}
