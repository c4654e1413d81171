// Command screenshot runs the real dashboard on a wave of scripted agents, and
// draws what it shows into docs/dashboard.svg. Run it from the top of the
// repository.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/panes/ptytest"
	"github.com/wavedeck/wavedeck/panes/screen"
)

const cols, rows = 120, 38

func main() {
	if err := draw(filepath.Join("docs", "dashboard.svg")); err != nil {
		fmt.Fprintln(os.Stderr, "screenshot:", err)
		os.Exit(1)
	}
}

func draw(path string) (err error) {
	scratch, err := os.MkdirTemp("", "wavedeck-screenshot")
	if err != nil {
		return err
	}
	home := "WAVEDECK_HOME=" + filepath.Join(scratch, "state")
	defer func() { err = errors.Join(err, proc.Tree{Token: home}.End(0), os.RemoveAll(scratch)) }()
	bin, repo := filepath.Join(scratch, "wavedeck"), filepath.Join(scratch, "shop")
	if out, err := exec.Command("go", "build", "-o", bin, "./cmd/wavedeck").CombinedOutput(); err != nil {
		return fmt.Errorf("building wavedeck: %w\n%s", err, out)
	}
	env := []string{
		home, "HOME=" + scratch, "PATH=" + scratch + ":" + os.Getenv("PATH"), "TERM=xterm-256color", "LANG=C.UTF-8",
	}

	setUp := exec.Command("sh", "-ec", wave)
	setUp.Dir, setUp.Env = scratch, env
	if out, err := setUp.CombinedOutput(); err != nil {
		return fmt.Errorf("starting the wave: %w\n%s", err, out)
	}
	dashboard := exec.Command(bin)
	dashboard.Dir, dashboard.Env = repo, env
	terminal, err := ptytest.Start(dashboard, cols, rows)
	if err != nil {
		return err
	}
	defer terminal.Close()
	err = terminal.WaitForText("shop@main", "(blocked)", "(stalled)", "verified", "⇄ cart", "Permission needed", "▁")
	if err != nil {
		return err
	}
	var lines []string
	terminal.WithScreen(func(s *screen.Screen) { lines = s.Frame(0, 0).Lines })
	shown := strings.Join(lines, "\n")
	if strings.Contains(shown, "wavedeck-screenshot") || strings.Contains(shown, os.TempDir()+"/") {
		return errors.New("the screen shows a path of this machine")
	}
	return os.WriteFile(path, []byte(dark.svg(lines, cols)), 0o644)
}
