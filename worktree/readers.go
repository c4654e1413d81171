package worktree

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

// Starting git costs far more than most of its answers. Under KeepReaders, one "git cat-file" looks up all refs and
// objects, and one "git diff-tree" compares all trees. They only save time: whatever they fail to answer is asked of a
// git of its own, whose error is the one that the user sees.

// readerLife bounds how long a reader goes by the config and the packs that it found. It reads refs anew each time.
const readerLife = time.Minute

type readersKey struct{}

type readers struct {
	ctx     context.Context
	running sync.WaitGroup

	mu        sync.Mutex
	byCommand map[string]*reader
	answers   sync.Map // see remembered
}

type reader struct {
	turn chan struct{} // holds a value while a question is being answered
	ctx  context.Context
	end  func()
	in   *os.File
	out  *bufio.Reader
}

// KeepReaders returns a context under which calls share long-lived git processes. The function ends those.
func KeepReaders(ctx context.Context) (context.Context, func()) {
	if hasReaders(ctx) {
		return ctx, func() {}
	}
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	all := &readers{ctx: life, byCommand: map[string]*reader{}}
	return context.WithValue(ctx, readersKey{}, all), func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		end()
		all.running.Wait()
	}
}

func hasReaders(ctx context.Context) bool { return ctx.Value(readersKey{}) != nil }

// StartReaders lets the readers, if there are to be any, start while the caller does something else.
func (r *Repo) StartReaders(ctx context.Context) {
	if all, _ := ctx.Value(readersKey{}).(*readers); all != nil {
		all.of(r, catFile)
		all.of(r, diffPairs())
	}
}

// of returns the reader that runs a command, or nil if none can be started.
func (all *readers) of(r *Repo, args []string) *reader {
	all.mu.Lock()
	defer all.mu.Unlock()
	key := r.Common + "\x00" + strings.Join(args, " ")
	if p := all.byCommand[key]; p != nil && p.ctx.Err() == nil || all.ctx.Err() != nil {
		return p
	}
	questions, in, errIn := os.Pipe()
	out, answers, errOut := os.Pipe()
	if errIn != nil || errOut != nil {
		return nil // the garbage collector closes the other pipe
	}
	p := &reader{turn: make(chan struct{}, 1), in: in, out: bufio.NewReader(out)}
	p.ctx, p.end = context.WithTimeout(all.ctx, readerLife)
	context.AfterFunc(p.ctx, func() { _, _ = in.Close(), out.Close() })
	g := r.Writable().git()
	g.stdinFile, g.stdoutFile, g.refusesFilters = questions, answers, false // neither command runs a filter
	all.running.Go(func() {
		_, _ = g.run(p.ctx, args...)
		_, _ = questions.Close(), answers.Close()
		p.end()
		all.answers.Clear()
	})
	all.byCommand[key] = p
	return p
}

// ask writes a question to the reader that runs a command, and lets read take the whole answer. It reports whether that
// worked. A reader does not see the new objects of a view from ReadOnly.
func (r *Repo) ask(ctx context.Context, command []string, question string, read func(*bufio.Reader) error) bool {
	all, _ := ctx.Value(readersKey{}).(*readers)
	if all == nil || ctx.Err() != nil {
		return false
	}
	p := all.of(r, command)
	if p == nil {
		return false
	}
	select {
	case p.turn <- struct{}{}:
	case <-ctx.Done():
		return false
	}
	defer func() { <-p.turn }()
	if p.ctx.Err() != nil {
		return false // its output may hold the rest of an earlier answer
	}
	defer context.AfterFunc(ctx, p.end)()
	if _, err := p.in.WriteString(question); err != nil || read(p.out) != nil {
		p.end()
		return false
	}
	return true
}

var catFile = []string{"cat-file", "--batch-command=%(objectname) %(objecttype) %(objectsize)"}

type objectInfo struct {
	id, kind string
	size     int
}

// askInfo asks a reader for the object that rev names. The id is "" if there is none.
func (r *Repo) askInfo(ctx context.Context, rev string) (info objectInfo, answered bool) {
	answered = !strings.ContainsAny(rev, "\x00\r\n") && r.ask(ctx, catFile, "info "+rev+"\n", func(out *bufio.Reader) error {
		line, err := out.ReadString('\n')
		if err == nil && line != rev+" missing\n" {
			_, err = fmt.Sscanln(line, &info.id, &info.kind, &info.size)
		}
		return err
	})
	return info, answered && (info.id != "" || !r.IsReadOnly())
}

// peek is askInfo for the id alone.
func (r *Repo) peek(ctx context.Context, rev string) (id string, answered bool) {
	info, answered := r.askInfo(ctx, rev)
	return info.id, answered
}

// lookup returns the object that rev names, or "" if there is none.
func (r *Repo) lookup(ctx context.Context, rev string) (string, error) {
	if id, answered := r.peek(ctx, rev); answered {
		return id, nil
	}
	return r.git().lookup(ctx, rev)
}

// onlyParent returns the parent of a commit that has just one, if a reader can tell. Otherwise it returns "".
func (r *Repo) onlyParent(ctx context.Context, commit string) string {
	if second, answered := r.Writable().peek(ctx, commit+"^2"); !answered || second != "" {
		return ""
	}
	if first, answered := r.peek(ctx, commit+"^"); answered {
		return first
	}
	return ""
}

// smallBlob returns a blob's content, if it is small and a reader has it.
func (r *Repo) smallBlob(ctx context.Context, id string) (content []byte, found bool) {
	const limit = 1 << 20
	info, answered := r.askInfo(ctx, id)
	if !answered || info.kind != "blob" || info.size > limit {
		return nil, false
	}
	content = make([]byte, info.size+len("\n"))
	found = r.ask(ctx, catFile, "contents "+id+"\n", func(out *bufio.Reader) error {
		if _, err := fmt.Fscanln(out, new(string), new(string), new(int)); err != nil {
			return err
		}
		_, err := io.ReadFull(out, content)
		return err
	})
	return content[:info.size], found
}

func diffPairs() []string { return slices.Concat(diffTree, changeFormat, []string{"--stdin"}) }

// askChanges returns the records that "git diff-tree" prints with changeFormat, if a reader can tell.
func (r *Repo) askChanges(ctx context.Context, from, to string) (records []string, answered bool) {
	var trees []string
	for _, rev := range []string{from, to} {
		tree, answered := r.peek(ctx, rev+"^{tree}")
		if !answered || tree == "" {
			return nil, false
		}
		trees = append(trees, tree)
	}
	// Git repeats the pair before its answer, and the empty line after it.
	pair := strings.Join(trees, " ") + "\n"
	answered = r.ask(ctx, diffPairs(), pair+"\n", func(out *bufio.Reader) error {
		if line, _ := out.ReadString('\n'); line != pair {
			return io.ErrUnexpectedEOF
		}
		for isPath := false; ; {
			if next, err := out.Peek(1); err != nil || next[0] == '\n' && !isPath {
				_, err = out.Discard(1)
				return err
			}
			record, err := out.ReadString(0)
			if err != nil {
				return err
			}
			records, isPath = append(records, record[:len(record)-1]), !isPath && record[0] == ':'
		}
	})
	return records, answered
}

// remembered runs a command that reads history, and names it only by ids. Under KeepReaders, a repeat starts no git.
func (r *Repo) remembered(ctx context.Context, args ...string) (string, error) {
	all, _ := ctx.Value(readersKey{}).(*readers)
	if all == nil {
		return r.git().run(ctx, args...)
	}
	key := r.Common + "\x00" + joinNUL(args)
	if out, isKnown := all.answers.Load(key); isKnown {
		return out.(string), nil
	}
	out, err := r.git().run(ctx, args...)
	if err == nil {
		all.answers.Store(key, out)
	}
	return out, err
}
