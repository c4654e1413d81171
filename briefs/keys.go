package briefs

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// A KeyType says how a key is given as a flag.
type KeyType int

// The types of key.
const (
	One    KeyType = iota // --key VALUE
	List                  // --key VALUE, which may be repeated; Input.Flags gets one item for each
	Switch                // --key or --key=false; Input.Flags gets "true" or "false"
)

// A Key is a key of front matter. It is also a key of [defaults] and a flag of dispatch.
type Key struct {
	Name    string
	Type    KeyType
	Help    string   // a word in backquotes names the value
	Choices []string // the only values it takes, if they are few

	set   func(*Brief, value) error
	lines lineMeaning
}

// A lineMeaning says what an author means by writing a value on several lines, which YAML would join with spaces.
type lineMeaning int

const (
	linesAreWords    lineMeaning = iota // joining them is right
	linesAreItems                       // each line is an item of the list
	linesAreCommands                    // they may be one wrapped command or several commands
)

// Keys returns every key, in the manual's order. Do not change the result.
func Keys() []Key { return keys() }

var keys = sync.OnceValue(keyTable)

// keyTable has a row for each key. A key that must be stored has its field in worker.FixedKeys or worker.TaskKeys, and
// any other has it in Brief.
func keyTable() []Key {
	return []Key{
		valueKey("name", "the worker's name (default: from the file's name or first words)",
			parseName, func(b *Brief) *string { return &b.Name }),
		valueKey("title", "the goal in one line, and the title of its commit (default: from the goal)",
			parseTitle, func(b *Brief) *string { return &b.StatedTitle }),
		switchKey("interactive", "start the agent with only the prompt, if any, for you to steer",
			func(b *Brief) *bool { return &b.Interactive }),
		valueKey("agent", "the agent that runs it (default: the first known one on PATH)",
			parseLowerWord, func(b *Brief) *string { return &b.Agent }),
		valueKey("model", "the agent's model",
			parseWord, func(b *Brief) *string { return &b.Model }),
		valueKey("permission-mode", "the agent's permission mode, such as acceptEdits",
			parseWord, func(b *Brief) *string { return &b.PermissionMode }),
		switchKey("sandbox", "confine it and its checks; an agent then needs no permission mode",
			func(b *Brief) *bool { return &b.Sandbox }),
		valueKey("machine", "where it runs: a machine of your settings, any, or local (default)",
			parseLowerWord, func(b *Brief) *string { return &b.Machine }),
		listKey("args", "more arguments for the agent",
			linesAreWords, parseArgs, func(b *Brief) *[]string { return &b.Args }),
		listKey("command", "a plain command to run instead of an agent",
			linesAreCommands, parseCommand, func(b *Brief) *[]string { return &b.Command }),
		valueKey("base", "the `REF` to fork from and the branch to land on (default: the current branch)",
			parseWord, func(b *Brief) *string { return &b.Base }),
		valueKey("branch", "the worker's new branch (default: wave/NAME)",
			parseWord, func(b *Brief) *string { return &b.Branch }),
		valueKey("on", "an existing `BRANCH`, or a pull request's '#N' or URL, to carry on and push to",
			parseWord, func(b *Brief) *string { return &b.On }),
		valueKey("from", "start from the files of a `WORKER` as they are now, or from your own with .",
			parseWord, func(b *Brief) *string { return &b.From }),
		valueKey("dir", "the subfolder in which the agent and the checks start",
			parseDir, func(b *Brief) *string { return &b.Dir }),
		choiceKey("kind", "impl (default), generator, reader, review or ops",
			func(b *Brief) *worker.Kind { return &b.Kind }, worker.Kinds()...),
		choiceKey("role", "worker (default), controller or assistant",
			func(b *Brief) *worker.Role { return &b.Role }, worker.Roles()...),
		listKey("owns", "a `GLOB` that it may change",
			linesAreItems, parseGlobs, func(b *Brief) *[]string { return &b.Owns }),
		listKey("protect", "a `GLOB` that it may not change",
			linesAreItems, parseGlobs, func(b *Brief) *[]string { return &b.Protect }),
		listKey("check", "a shell `COMMAND` that proves it finished",
			linesAreCommands, parseChecks, func(b *Brief) *[]string { return &b.Check }),
		listKey("prove", "a `GLOB` of its new tests, which must fail on the base",
			linesAreItems, parseGlobs, func(b *Brief) *[]string { return &b.Prove }),
		listKey("spec", "a `FILE` to put into the brief as its specification",
			linesAreItems, parseSources, func(b *Brief) *[]Source { return &b.Spec }),
		listKey("reference", "a `FILE` to put into the brief as the example to follow",
			linesAreItems, parseSources, func(b *Brief) *[]Source { return &b.Reference }),
		listKey("evidence", "a log, a screenshot or any other `FILE` for it to look at",
			linesAreItems, parseSources, func(b *Brief) *[]Source { return &b.Evidence }),
		listKey("after", "a `WORKER` that must be accepted first",
			linesAreWords, parseNames, func(b *Brief) *[]string { return &b.After }),
		switchKey("plan-first", "have it report a plan, and wait until you approve that",
			func(b *Brief) *bool { return &b.PlanFirst }),
		switchKey("review", "add NAME-review, which must approve the work",
			func(b *Brief) *bool { return &b.Review }),
		choiceKey("weight", "cheap-ok, needs-claude or needs-human",
			func(b *Brief) *worker.Weight { return &b.Weight }, worker.Weights()...),
		valueKey("notify", "the `OWNER` that it reports to; OWNER@PATH is one in another repository",
			parseOwner, func(b *Brief) *string { return &b.Notify }),
		listKey("skills", "a `SKILL` that it must use",
			linesAreWords, parseNames, func(b *Brief) *[]string { return &b.Skills }),
		reasonedKey("tdd", "tell it to write a failing test first",
			func(b *Brief) (*bool, *string) { return &b.TDD, &b.TDDReason }),
		switchKey("interns", "let it dispatch workers of its own",
			func(b *Brief) *bool { return &b.Interns }),
		switchKey("auto-push", "tell it to push its branch when done",
			func(b *Brief) *bool { return &b.AutoPush }),
		switchKey("allow-upgrade", "let it upgrade dependencies and tools",
			func(b *Brief) *bool { return &b.AllowUpgrade }),
		reasonedKey("session-break", "end run after this worker",
			func(b *Brief) (*bool, *string) { return &b.SessionBreak, &b.BreakReason }),
		valueKey("attempts", "the `NUMBER` of tries that it gets, counting reworks and fresh starts (default 3)",
			parseCount, func(b *Brief) *int { return &b.Attempts }),
		choiceKey("escalate", "the `WEIGHT` whose agent gets one more attempt, when the others are spent",
			func(b *Brief) *worker.Weight { return &b.Escalate }, worker.Weights()...),
		listKey("best-of", "the `NUMBER` of workers that try the brief side by side, or an agent for each",
			linesAreWords, parseBestOf, func(b *Brief) *[]string { return &b.BestOf }),
		valueKey("deadline", "stop it after this much `TIME` at work, such as 45m",
			parseDuration, func(b *Brief) *time.Duration { return &b.Deadline }),
		valueKey("max-tokens", "stop it after this many tokens, such as 500k or 2M",
			ParseTokens, func(b *Brief) *int64 { return &b.MaxTokens }),
		valueKey("check-timeout", "the `TIME` that a check may take (default 10m)",
			parseDuration, func(b *Brief) *time.Duration { return &b.CheckTimeout }),
		valueKey("output", "the largest `SIZE` of a report's file (default 64KiB)",
			parseSize, func(b *Brief) *int { return &b.Output }),
	}
}

// lookupKey finds a key however it is spelt: check-timeout, Check_Timeout or checkTimeout.
func lookupKey(word string) (Key, bool) {
	key, ok := keysByLetters()[keyLetters(word)]
	return key, ok
}

// lookupKeyInProse is lookupKey for a line that may be prose. It passes over the keys that tasks often use as labels.
func lookupKeyInProse(word string) (Key, bool) {
	key, ok := lookupKey(word)
	labels := []string{"title", "interactive", "branch", "on", "from", "dir", "deadline", "escalate", "sandbox", "machine"}
	return key, ok && !slices.Contains(labels, key.Name)
}

var keysByLetters = sync.OnceValue(func() map[string]Key {
	byLetters := map[string]Key{}
	for _, key := range Keys() {
		byLetters[keyLetters(key.Name)] = key
	}
	return byLetters
})

func keyLetters(word string) string { return strings.ReplaceAll(text.Key(word), "-", "") }

// findKey is like lookupKey, but returns an error that suggests the nearest key.
func findKey(word string) (Key, error) {
	if key, ok := lookupKey(word); ok {
		return key, nil
	}
	var names []string
	for _, key := range Keys() {
		names = append(names, key.Name)
	}
	return Key{}, errors.New(text.Unknown("key", word, names))
}
