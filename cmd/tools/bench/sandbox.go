package main

// sandboxed compares workers that have a sandbox with those that have none.
func sandboxed(b *bench) {
	for _, size := range []struct {
		name         string
		files, pairs int
	}{{"100 files", 100, 31}, {"50,000 files", 50000, 3}} {
		w := b.world(size.files)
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
		b.print(row{work: "Sandbox, " + size.name + ": dispatch", unit: "ms", against: "without"},
			pairs(size.pairs, dispatch(with), dispatch(without)))
		w.run("wavedeck", "gate", "--all")
		b.print(row{work: "Sandbox, " + size.name + ": `verify`", unit: "ms", against: "without"},
			pairs(min(size.pairs, 11), verify(with), verify(without)))
	}
}
