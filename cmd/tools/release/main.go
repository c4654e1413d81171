// Release builds the archives that people install from: go run ./cmd/tools/release [-o DIR] [-native] [VERSION].
package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/wavedeck/wavedeck/cmd/tools/release/binary"
	"github.com/wavedeck/wavedeck/internal/apperr"
)

type platform struct{ os, arch string }

var allPlatforms = []platform{{"linux", "amd64"}, {"linux", "arm64"}, {"darwin", "amd64"}, {"darwin", "arm64"}}

type release struct {
	version   string
	out       string
	platforms []platform
}

func main() {
	r := release{platforms: allPlatforms}
	flag.StringVar(&r.out, "o", "dist", "write the archives to `DIR`")
	native := flag.Bool("native", false, "build only for this platform")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: go run ./cmd/tools/release [-o DIR] [-native] [VERSION]")
		fmt.Fprintln(os.Stderr, "VERSION defaults to what git describe says.")
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() > 1 {
		flag.Usage()
		os.Exit(2)
	}
	r.version = flag.Arg(0)
	if *native {
		r.platforms = []platform{{runtime.GOOS, runtime.GOARCH}}
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	sums, err := r.build(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
	fmt.Print(sums)
}

// build writes the archives and checksums.txt, whose text it returns.
func (r release) build(ctx context.Context) (string, error) {
	root, err := output("go", "list", "-m", "-f", "{{.Dir}}", binary.Module)
	if err != nil {
		return "", apperr.Errorf("%w", err).WithHint("run it inside the checkout")
	}
	if r.version == "" {
		if r.version, err = output("git", "describe", "--tags", "--always", "--dirty"); err != nil {
			return "", apperr.Errorf("%w", err).WithHint("name the version")
		}
	}
	if !regexp.MustCompile(`^[0-9A-Za-z][0-9A-Za-z.+-]*$`).MatchString(r.version) {
		return "", fmt.Errorf("version %q is not letters, digits, dots, plus signs and dashes", r.version)
	}
	stage, err := os.MkdirTemp("", "wavedeck-release")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(stage)
	date := commitDate()
	err = errors.Join(
		copyDocs(stage, root),
		writeManual(stage, r.version, date),
		writeCompletions(stage),
		os.MkdirAll(r.out, 0o755))
	if err != nil {
		return "", err
	}
	var sums []byte
	for _, p := range r.platforms {
		if err := binary.Build(ctx, filepath.Join(stage, "wavedeck"), p.os, p.arch, r.version); err != nil {
			return "", err
		}
		name := fmt.Sprintf("wavedeck_%s_%s_%s", r.version, p.os, p.arch)
		archive, err := pack(os.DirFS(stage), name, date)
		if err != nil {
			return "", err
		}
		if err := os.WriteFile(filepath.Join(r.out, name+".tar.gz"), archive, 0o644); err != nil {
			return "", err
		}
		sums = fmt.Appendf(sums, "%x  %s.tar.gz\n", sha256.Sum256(archive), name)
	}
	return string(sums), os.WriteFile(filepath.Join(r.out, "checksums.txt"), sums, 0o644)
}

// commitDate dates everything in an archive, so that one commit always gives the same bytes. Without git it is now.
func commitDate() time.Time {
	printed, _ := output("git", "log", "-1", "--format=%cI")
	if date, err := time.Parse(time.RFC3339, printed); err == nil {
		return date.UTC()
	}
	return time.Now().UTC()
}

func output(argv ...string) (string, error) {
	out, err := exec.Command(argv[0], argv[1:]...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s %s: %s", argv[0], argv[1], strings.TrimSpace(string(exit.Stderr)))
	}
	return strings.TrimSpace(string(out)), err
}
