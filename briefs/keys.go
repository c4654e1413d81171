package briefs

import (
	"sync"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
)

// A KeyType says how a key is given as a flag.
type KeyType int

// The types of key.
const (
	One    KeyType = iota // --key VALUE
	List                  // --key VALUE, repeated; pass each value on unsplit
	Switch                // --key or --key=false; pass on "true" or "false"
)

// A Key is at once a key of front matter, a key of [defaults] and a flag of dispatch.
type Key struct {
	Name    string
	Type    KeyType
	Help    string
	Choices []string // the only values it takes, if they are few

	set func(*Brief, value) error
}

// Keys returns every key, in the manual's order. Do not change the result.
func Keys() []Key {
	keysOnce.Do(func() { keys = keyTable() })
	return keys
}

var (
	keysOnce sync.Once
	keys     []Key
)

func keyTable() []Key {
	return []Key{
		one("name", "the worker's name (default: from the file's name or first words)", parseName, func(b *Brief) *string { return &b.Name }),
		one("agent", "the agent that runs it (default: the first known one on PATH)", parseAgent, func(b *Brief) *string { return &b.Agent }),
		one("model", "the agent's model", parseWord, func(b *Brief) *string { return &b.Model }),
		one("permission-mode", "the agent's permission mode, such as acceptEdits", parseWord, func(b *Brief) *string { return &b.PermissionMode }),
		list("args", "more arguments for the agent", parseArgs, func(b *Brief) *[]string { return &b.Args }),
		list("command", "a plain command to run instead of an agent", parseCommand, func(b *Brief) *[]string { return &b.Command }),
		one("base", "the ref to fork from and the branch to land on (default: the current branch)", parseWord, func(b *Brief) *string { return &b.Base }),
		choice("kind", "impl (default), generator, reader, review or ops", func(b *Brief) *ledger.Kind { return &b.Kind }, ledger.KindImpl, ledger.KindGenerator, ledger.KindReader, ledger.KindReview, ledger.KindOps),
		choice("role", "worker (default), controller or assistant", func(b *Brief) *ledger.Role { return &b.Role }, ledger.RoleWorker, ledger.RoleController, ledger.RoleAssistant),
		list("owns", "a glob that it may change", parseGlobs, func(b *Brief) *[]string { return &b.Owns }),
		list("protect", "a glob that it may not change", parseGlobs, func(b *Brief) *[]string { return &b.Protect }),
		list("check", "a shell command that proves it finished", parseChecks, func(b *Brief) *[]string { return &b.Check }),
		list("prove", "a glob of its new tests, which must fail on the base", parseGlobs, func(b *Brief) *[]string { return &b.Prove }),
		list("spec", "a file to put into the brief as its specification", parseSources, func(b *Brief) *[]Source { return &b.Spec }),
		list("reference", "a file to put into the brief as the example to follow", parseSources, func(b *Brief) *[]Source { return &b.Reference }),
		list("evidence", "a file to put into the brief as evidence", parseSources, func(b *Brief) *[]Source { return &b.Evidence }),
		list("after", "a worker that must be accepted first", parseNames, func(b *Brief) *[]string { return &b.After }),
		toggle("review", "add NAME-review, which must approve the work", func(b *Brief) *bool { return &b.Review }),
		choice("weight", "cheap-ok, needs-claude or needs-human", func(b *Brief) *ledger.Weight { return &b.Weight }, ledger.WeightCheapOK, ledger.WeightNeedsClaude, ledger.WeightNeedsHuman),
		one("notify", "the owner that outcomes return to, OWNER or OWNER@PATH", parseOwner, func(b *Brief) *string { return &b.Notify }),
		list("skills", "a skill that it must use", parseNames, func(b *Brief) *[]string { return &b.Skills }),
		toggle("tdd", "tell it to write a failing test first", func(b *Brief) *bool { return &b.TDD }),
		toggle("interns", "let it dispatch workers of its own", func(b *Brief) *bool { return &b.Interns }),
		toggle("auto-push", "tell it to push its branch when done", func(b *Brief) *bool { return &b.AutoPush }),
		toggle("allow-upgrade", "let it upgrade dependencies and tools", func(b *Brief) *bool { return &b.AllowUpgrade }),
		toggle("session-break", "end run after this worker", func(b *Brief) *bool { return &b.SessionBreak }),
		one("attempts", "the first try, reworks and fresh starts together (default 3)", parseCount, func(b *Brief) *int { return &b.Attempts }),
		one("check-timeout", "how long a check may run (default 10m)", parseDuration, checkTimeout),
		one("output", "the largest file that a report may carry (default 64KiB)", parseSize, func(b *Brief) *int { return &b.Output }),
	}
}

// findKey finds a key however it was spelt, or says which is nearest.
func findKey(word string) (key Key, unknown string) {
	for _, k := range Keys() {
		if k.Name == word {
			return k, ""
		}
	}
	var names []string
	short := text.Clip(word, 80)
	for _, k := range Keys() {
		if text.SameKey(short, k.Name) {
			return k, ""
		}
		names = append(names, k.Name)
	}
	return Key{}, text.Unknown("key", short, names)
}
