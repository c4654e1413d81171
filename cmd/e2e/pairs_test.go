package e2e_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
)

// features gives each feature's flag of dispatch, if it has one.
var features = []struct{ name, flag string }{
	{"sandbox", "sandbox"}, {"machine", "machine=alpha"}, {"best-of", "best-of=2"}, {"review", "review"},
	{"interactive", "interactive"}, {"batch", ""}, {"pr", ""}, {"mcp", ""},
}

// refusedPairs has words from the refusal of each pair that cannot work.
var refusedPairs = map[string]string{"batch and pr": "give only one of --pr and --batch"}

func TestEachPairOfFeaturesWorksOrIsRefused(t *testing.T) {
	onlyExhaustive(t)
	t.Parallel()
	for i, first := range features {
		for _, second := range features[i+1:] {
			name := first.name + " and " + second.name
			t.Run(name, func(t *testing.T) {
				withStandIns(t, "", func(f fleet) {
					p := pair{world: f.world, has: map[string]bool{first.name: true, second.name: true}, refusal: refusedPairs[name]}
					p.fromDispatchToDelivery(first.flag, second.flag)
				})
			})
		}
	}
}

type pair struct {
	world
	has     map[string]bool
	refusal string
	client  mcpClient
}

const pairScript = `case $WAVEDECK_WORKER in *-review) ;; *) touch $WAVEDECK_WORKER ;; esac; echo Fine. | ` + done + ` --file -`

func (p pair) fromDispatchToDelivery(flags ...string) {
	var github forge
	if p.has["sandbox"] {
		needSandbox(p.T.(*testing.T))
	}
	if p.has["pr"] {
		github = p.onGitHub()
		p.world = github.world
	}
	if p.has["mcp"] {
		p.client = p.mcp("--allow-unsafe")
	}
	briefs, delivery := []string{"a"}, []string{}
	if p.has["batch"] {
		briefs, delivery = append(briefs, "b"), append(delivery, "batch")
	}
	if p.has["pr"] {
		delivery = append(delivery, "pr")
	}

	var workers []string
	for _, name := range briefs {
		if !p.call("dispatch", nil, append(flags, "name="+name, "prompt=Work.", "check=true", "command=sh -c '"+pairScript+"'")...) {
			return
		}
		if p.has["best-of"] {
			name += "-1"
		}
		workers = append(workers, name)
		p.call("gate", []string{name}, "verify", "timeout=80s")
		if p.has["review"] {
			p.call("dispatch", nil, "ready")
			p.call("gate", []string{name + "-review"}, "timeout=80s")
		}
	}
	if !p.call("land", workers, delivery...) {
		return
	}
	equal(p.world, "the refusal that did not come", p.refusal, "")
	for _, name := range workers {
		if p.has["pr"] {
			github.pushed(strings.TrimPrefix(github.onlyPull().Head, "o:"), name)
		} else {
			p.Repo.Git("cat-file", "-e", "main:"+name)
		}
		equal(p.world, "the sandbox", p.JSON(exitOK, "show", name).Worker.Sandbox, p.has["sandbox"])
		equal(p.world, "the machine", p.JSON(exitOK, "show", name).Worker.Machine == "alpha", p.has["machine"])
	}
}

// call runs a verb, by MCP if the pair has that. Each flag is KEY or KEY=VALUE. It reports false for the expected refusal.
func (p pair) call(verb string, names []string, flags ...string) (ok bool) {
	p.T.Helper()
	args, arguments := append([]string{verb}, names...), []string{}
	if len(names) > 0 {
		arguments = append(arguments, `"names": ["`+strings.Join(names, `", "`)+`"]`)
	}
	for _, flag := range flags {
		key, value, hasValue := strings.Cut(flag, "=")
		if value = strconv.Quote(value); !hasValue {
			value = "true"
		}
		if flag != "" {
			args, arguments = append(args, "--"+flag), append(arguments, fmt.Sprintf("%q: %s", key, value))
		}
	}
	var said string
	if p.has["mcp"] {
		result := p.client.call(verb, "{"+strings.Join(arguments, ", ")+"}")
		said, ok = result.text, strings.Contains(result.document, `"exit_code":0`)
	} else {
		result := p.Run(args...)
		said, ok = result.Stdout+result.Stderr, result.Code == exitOK
	}
	if !ok && (p.refusal == "" || !strings.Contains(said, p.refusal)) {
		p.T.Fatalf("%q: %s", args, said)
	}
	return ok
}
