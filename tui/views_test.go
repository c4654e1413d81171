package tui

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/internal/inbox"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/worktree"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// press types printable keys. Commands are not run.
func press(m *model, keys string) {
	for _, r := range keys {
		key := tea.KeyPressMsg{Code: r, Text: string(r)}
		if r < ' ' {
			key.Text = ""
		}
		m.input(key)
		m.layout = m.computeLayout()
	}
}

const samplePatch = "diff --git a/cart/price.go b/cart/price.go\n@@ -10,4 +10,5 @@ func Total(c Cart) int {\n" +
	" \tsum := 0\n-\treturn sum + tax\n+\treturn sum - c.Discount() + tax\n }\n" +
	"+// Discount is never more than the sum.\n"

func sampleTranscript() *pager {
	entries := []agents.Entry{
		{Role: "user", Text: "Add refresh tokens.\nKeep the API as it is."},
		{Role: "tool", Text: "Bash: grep -rn Store auth"},
		{Role: "result", Text: strings.Repeat("auth/store.go: type Store\n", 6)},
		{Role: "assistant", Text: "There are two stores, so I have asked which to use."},
	}
	return newTranscriptPage("auth", entries, &agents.Usage{Input: 48200, Cached: 31000, Output: 912}, 3)
}

// views puts a model of sampleWave into each view.
var views = map[string]func(*model){
	"grid":     func(*model) {},
	"single":   func(m *model) { press(m, "gjj") },
	"zoom":     func(m *model) { m.banner = "These agents are scripted."; press(m, "z") },
	"typing":   func(m *model) { press(m, "\ti") },
	"filter":   func(m *model) { press(m, "/codex") },
	"stop":     func(m *model) { press(m, "x") },
	"empty":    func(m *model) { m.setRows(nil) },
	"help":     func(m *model) { press(m, "?") },
	"timeline": func(m *model) { press(m, "T") },
	"form": func(m *model) {
		press(m, "nCache the catalogue.\rKeep it under 10 MB.\tcart")
		m.form.problem = []string{`--name: the name "cart" is in use`}
	},
	"picker": func(m *model) {
		m.openPicker(newForm())
		m.jobs, m.page.(*picker).files = nil, []string{"README.md", "briefs/auth.md", "briefs/cart.md"}
		press(m, "brief")
	},
	"reply": func(m *model) {
		m.workers.selectWorker(inShop(4))
		press(m, "rUse the existing one.")
		m.jobs, m.replies[inShop(4)].transcript = nil, sampleTranscript()
	},
	"search": func(m *model) { m.page = sampleTranscript(); m.page.draw(m, 80, 20); press(m, "/two\r") },
	"diff":   showSampleDiff,
	"rivals": func(m *model) {
		page := &rivalsPage{diffPage{worker: row{Worker: sampleWave()[0]}}, row{Worker: sampleWave()[1]}}
		page.setDiff(diffOf(priceChange(samplePatch), logo))
		m.page = page
	},
	"comment": func(m *model) {
		showSampleDiff(m)
		frameAt(m, m.width, m.height)
		press(m, "jjjcRound it first.\rjjcSay why")
	},
	"verify": func(m *model) {
		page := newVerifyPage(row{Worker: sampleWave()[5]}, noon)
		page.setVerdict(page.worker.Verdict(), emulate("\x1b[31mFAIL\x1b[m TestRefund\n10%\r100%\n"))
		m.page = page
	},
	"summary": func(m *model) {
		var summary describe.WaveSummary
		wave := sampleWave()
		for i, w := range wave {
			w.SeenAt = m.now
			summary.Add(w, &agents.Usage{Input: int64(i) * 48200, Output: 912}, worker.NewWave(ledger.FactsOf(wave)...))
		}
		m.page = newSummaryPage(summary)
	},
	"inbox": func(m *model) {
		auth := sampleWave()[3]
		event := inbox.Event{Kind: "blocked", Worker: auth, Round: 1, Report: auth.Report(), At: ago(2)}
		m.page = newInboxPage([]inbox.Pending{{Owner: "coordinator", Holder: "laptop", Events: []inbox.Event{event}}})
	},
}

func TestViewsMatchTheirGoldens(t *testing.T) {
	trailing := regexp.MustCompile(`(?m) +$`)
	for name, enter := range views {
		for _, size := range [][2]int{{80, 24}, {200, 50}} {
			m := newTestModel(sampleWave())
			frameAt(m, size[0], size[1])
			enter(m)
			got := trailing.ReplaceAllString(ansi.Strip(frameAt(m, size[0], size[1])), "") + "\n"
			path := filepath.Join("testdata", fmt.Sprintf("%s-%dx%d.golden", name, size[0], size[1]))
			if *update {
				_ = os.WriteFile(path, []byte(got), 0o644)
			}
			if want, _ := os.ReadFile(path); got != string(want) {
				t.Errorf("%s differs (-update rewrites it):\n%s", path, got)
			}
		}
	}
}

func TestEveryViewFillsAnySizeExactly(t *testing.T) {
	t.Parallel()
	for name, enter := range views {
		m := newTestModel(append(sampleWave(), damaged(9)))
		frameAt(m, 80, 24)
		enter(m)
		for _, w := range []int{1, 2, 3, 7, 20, 55, 56, 99, 100, 121, 163} {
			for _, h := range []int{1, 2, 3, 4, 6, 7, 11, 33} {
				lines := strings.Split(frameAt(m, w, h), "\n")
				for y, line := range lines {
					if len(lines) != h || ansi.StringWidth(line) != w {
						t.Fatalf("%s at %dx%d: %d lines, and line %d is %q", name, w, h, len(lines), y, line)
					}
				}
				if c := m.drawFrame().cursor; c != nil && (c.X < 0 || c.X >= w || c.Y < 0 || c.Y >= h) {
					t.Fatalf("%s at %dx%d: the cursor is at %v", name, w, h, c.Position)
				}
			}
		}
	}
}

func TestWorkersTextStaysText(t *testing.T) {
	const controls = "x\x1b]52;c;eA==\a\x1b[2J\u202e\u009b\r\n"
	workers := sampleWave()
	for _, w := range workers {
		w.Spec.Title, w.Spec.Agent, w.Spec.Role, w.Spec.Base = controls, controls, controls, controls
		if w.Launch != nil {
			w.Launch.Detail = controls
		}
		if v := w.Verdict(); v != nil {
			v.Steps[1].Detail = controls
		}
	}
	reported(workers[3], worker.StatusBlocked, controls, 1)
	m := newTestModel(workers)
	m.repoLabel, m.banner = controls, controls
	m.diffStats[inShop(1)].overlaps[0].Paths[0] = controls
	var drawn []string
	for range workers {
		press(m, "L")
		drawn = append(drawn, frameAt(m, 200, 50))
		m.question, m.flash = nil, flash{}
		drawn = append(drawn, frameAt(m, 200, 50), m.View().WindowTitle)
		press(m, "j")
	}
	patch := "@@ -1 +1 @@ " + controls + "+" + controls
	m.showDiff(m.workers.all[0], diffOf(worktree.Change{Path: controls, Patch: patch}))
	drawn = append(drawn, frameAt(m, 200, 50))
	drawn = append(drawn, m.theme.drawEntry(agents.Entry{Role: "tool", Text: controls}, 80, 0)...)
	drawn = append(drawn, m.theme.drawSteps(workers[5].Verdict())...)
	styles := regexp.MustCompile(`\x1b\[[0-9;]*m`)
	for _, text := range drawn {
		if strings.ContainsAny(styles.ReplaceAllString(text, ""), "\x1b\a\r\u202e\u009b") {
			t.Fatalf("a control character is drawn in %q", text)
		}
	}
}

func BenchmarkFrame(b *testing.B) {
	for _, closedWorkers := range []int{0, 2000} {
		b.Run(fmt.Sprint(closedWorkers, "closed"), func(b *testing.B) {
			workers := sampleWave()
			for i := range closedWorkers {
				w := working(10+i, "old", "claude", "Long ago", 600)
				w.StoppedAt = ago(500)
				workers = append(workers, w)
			}
			m := newTestModel(workers)
			frameAt(m, 200, 50)
			for b.Loop() {
				m.layout = m.computeLayout()
				m.View()
			}
		})
	}
}
