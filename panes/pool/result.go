package pool

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/disk"
	"github.com/wavedeck/wavedeck/internal/listing"
	"github.com/wavedeck/wavedeck/internal/sandbox"
)

const resultFile = "result.json"

// A result is what one run of deps added to its checkout.
type result struct {
	ID  uint64
	Dir string // the checkout
	// Refusal, if set, says why the commands must run in each checkout. There are then no files.
	Refusal string
	// Bound, if set, is a file that holds Dir in a form that cannot be rewritten.
	Bound string
	// Needs lists what its links lead to outside the checkout.
	Needs []string

	path  string
	files *listing.Entry
}

func (c *Checkout) resultDir(key string) string { return filepath.Join(results.dir(c.ledger), key) }

func (c *Checkout) isStored(key string) bool {
	_, err := os.Stat(c.resultDir(key))
	return err == nil
}

func (c *Checkout) forget(key string) error { return discard(c.ledger, c.resultDir(key)) }

// load returns nil if there is no such result. It drops one that is damaged.
func (c *Checkout) load(key string) *result {
	r := &result{path: c.resultDir(key)}
	if !c.isStored(key) {
		return nil
	}
	data, err := os.ReadFile(filepath.Join(r.path, resultFile))
	if err == nil {
		r.files, err = listing.Load(filepath.Join(r.path, listingFile))
	}
	if err != nil || json.Unmarshal(data, r) != nil {
		_ = c.forget(key) // store then fails, and says so
		return nil
	}
	_ = os.Chtimes(filepath.Join(r.path, sizeFile), time.Now(), time.Now())
	return r
}

// versionIn returns the versions that the result's files have in a checkout.
func (r *result) versionIn(dir string) func(*listing.Entry) uint64 {
	here := number(r.ID, dir)
	return func(e *listing.Entry) uint64 {
		if e.NamesRoot {
			return here
		}
		return r.ID
	}
}

// place makes the checkout's installed files those of the result. It copies only those that it lacks.
func (c *Checkout) place(r *result) error {
	if r.Refusal != "" {
		return errors.New(r.Refusal)
	}
	if r.Bound != "" && r.Dir != c.Dir {
		return fmt.Errorf("%q holds the path of its checkout", r.Bound)
	}
	for _, path := range r.Needs {
		if _, err := os.Stat(path); err != nil {
			return fmt.Errorf("%w: %w", listing.ErrChanged, err)
		}
	}
	paths := tops(r.files)
	for _, path := range paths {
		if !isOnlyInstalled(c.files.Find(path)) {
			return fmt.Errorf("the checkout has files of its own at %q", path)
		}
	}
	for path := range r.files.Where(func(e *listing.Entry) bool { return e.Origin == listing.Tracked }) {
		// The commands may have gone by which folders there are. A link in place of one would lead the copy elsewhere.
		if own := c.files.Find(path); own == nil || !own.IsDir() || isOnlyInstalled(own) {
			return fmt.Errorf("the checkout has no folder %q", path)
		}
	}
	version := r.versionIn(c.Dir)
	err := errors.Join(c.notePlacing(paths),
		c.files.Remove(c.Dir, listing.Installed, func(_ string, e *listing.Entry) bool { return e.Version != version(e) }))
	if err != nil {
		return err
	}
	crashpoint.Hit("place")
	job := listing.Copy{From: filepath.Join(r.path, treeFolder), To: c.Dir, Version: version}
	if r.Dir != c.Dir {
		old := regexp.MustCompile(regexp.QuoteMeta(r.Dir) + `([^\w.-]|$)`)
		job.Rewrite = func(text []byte) []byte {
			return old.ReplaceAllFunc(text, func(match []byte) []byte { return append([]byte(c.Dir), match[len(r.Dir):]...) })
		}
	}
	return c.files.Fill(r.files, job)
}

// store keeps what the commands have just made, or the reason why that cannot be reused.
func (c *Checkout) store(key string, in Install, made outcome, mayRewrite func(path string) bool) error {
	added := made.added
	r := &result{ID: number(rand.Text()), Dir: c.Dir, files: &listing.Entry{}}
	refusal := c.whyNotReusable(in, added)
	for path, now := range made.touched {
		if was := c.files.Find(path); !was.LooksLike(now) && (was.Mode != now.Mode || !mayRewrite(path)) {
			refusal = fmt.Errorf("it changes %q", path)
		}
	}
	if refusal == nil {
		refusal = c.findPaths(r, added)
	}
	staging := c.note(stagingFolder)
	defer func() { _ = listing.RemoveAll(staging) }()
	if err := os.MkdirAll(filepath.Join(staging, treeFolder), 0o700); err != nil {
		return err
	}
	version := r.versionIn(c.Dir)
	if refusal != nil {
		r.Refusal = refusal.Error()
	} else if err := r.files.Fill(added, listing.Copy{From: c.Dir, To: filepath.Join(staging, treeFolder), Version: version}); err != nil {
		return err
	}
	data, err := json.Marshal(r)
	if err := errors.Join(err, os.WriteFile(filepath.Join(staging, resultFile), data, 0o600), r.files.Save(filepath.Join(staging, listingFile))); err != nil {
		return err
	}
	if err := disk.SyncAll(staging); err != nil { // it is trusted after a power cut too
		return err
	}
	if refusal == nil {
		for _, e := range added.All() {
			e.Version = version(e)
		}
		c.files.Add(added)
	}
	return cmp.Or(results.put(c.ledger, staging, key, r.files.Bytes()), refusal)
}

// whyNotReusable looks for signs that an install is more than the files which it added, or was made from the sources.
func (c *Checkout) whyNotReusable(in Install, added *listing.Entry) error {
	if len(added.Children) == 0 {
		return errors.New("it adds nothing to the checkout")
	}
	if added.Bytes() >= room(c.ledger) {
		return errors.New("the pool has no room for it")
	}
	var outside listing.Entry
	_ = outside.Record(in.Scratch, listing.Installed) // there may be none
	for _, e := range outside.All() {
		if strings.HasSuffix(e.Name, ".dist-info") {
			return errors.New("it installs into a virtualenv outside the checkout")
		}
	}
	if path := c.copiedPackage(added); path != "" && len(in.Inputs) == 0 {
		return fmt.Errorf("%q is a copy of the project's own code; list that in deps-inputs", path)
	}
	mayBuild := len(in.Inputs) == 0 && len(c.installScripts()) > 0
	for path, e := range added.All() {
		isPackage := strings.Contains(path, "node_modules/") || strings.HasPrefix(path, ".")
		switch {
		case e.Name == ".git" && !e.IsDir():
			return fmt.Errorf("it checks out the submodule %q", filepath.Dir(path))
		case !e.IsDir() && !e.IsLink() && !e.IsRegular():
			return fmt.Errorf("it makes the special file %q", path)
		case mayBuild && !isPackage && !e.IsDir():
			return fmt.Errorf("a script in a package.json may build %q from the sources; list those in deps-inputs", path)
		case len(in.Inputs) == 0 && c.copiesSources(path, e):
			return fmt.Errorf("%q is a copy of the project's own code; list that in deps-inputs", filepath.Dir(path))
		}
	}
	return nil
}

// copiesSources knows the marks that pip and pnpm leave when they install a folder by copying it.
func (c *Checkout) copiesSources(path string, e *listing.Entry) bool {
	if e.Name == "direct_url.json" && e.IsRegular() {
		data, _ := os.ReadFile(filepath.Join(c.Dir, path))
		return bytes.Contains(data, []byte(`"dir_info"`)) && !bytes.Contains(bytes.ReplaceAll(data, []byte(" "), nil), []byte(`"editable":true`))
	}
	return e.Name == "node_modules" && strings.Contains(path, ".pnpm/") && strings.Contains(path, "file+") && !strings.Contains(path, ".tgz")
}

// findPaths marks the files and links that name the checkout, as those of a virtualenv do.
func (c *Checkout) findPaths(r *result, added *listing.Entry) error {
	const maxRewritten = 16 << 20
	var mu sync.Mutex
	buffers := sync.Pool{New: func() any { return new([256 << 10]byte) }}
	return added.EachFile(func(path string, e *listing.Entry) error {
		if e.IsLink() {
			target, err := os.Readlink(filepath.Join(c.Dir, path))
			if err != nil {
				return err
			}
			e.NamesRoot = sandbox.Within(target, c.Dir)
			if !filepath.IsAbs(target) {
				target = filepath.Join(c.Dir, filepath.Dir(path), target)
			}
			if sandbox.Within(target, c.Dir) {
				return nil
			}
			if _, err := os.Stat(target); err != nil || sandbox.Within(target, c.ledger.Home) {
				return fmt.Errorf("%q is a link to %q, which other checkouts do not have", path, target)
			}
			mu.Lock()
			defer mu.Unlock()
			r.Needs = append(r.Needs, target)
			return nil
		}
		// Python corrects the path in a compiled file when it loads it.
		if filepath.Ext(path) == ".pyc" {
			return nil
		}
		file, err := e.Open(filepath.Join(c.Dir, path))
		if err != nil {
			return err
		}
		defer file.Close()
		buffer := buffers.Get().(*[256 << 10]byte)
		defer buffers.Put(buffer)
		isBinary := false
		for at := int64(0); at < e.Size; at += int64(len(buffer) - len(c.Dir)) {
			n, err := file.ReadAt(buffer[:min(int64(len(buffer)), e.Size-at)], at)
			if err != nil {
				return err
			}
			e.NamesRoot = e.NamesRoot || bytes.Contains(buffer[:n], []byte(c.Dir))
			isBinary = isBinary || bytes.IndexByte(buffer[:n], 0) >= 0
		}
		if e.NamesRoot && (isBinary || e.Size > maxRewritten) {
			mu.Lock()
			defer mu.Unlock()
			r.Bound = path
		}
		return nil
	})
}
