// Package demo plays a wave of scripted agents on a scratch repository. Only the agents are scripted: the hosts,
// worktrees, reports, gate and checks are the real ones. It touches nothing of the user's, and leaves nothing behind.
package demo

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/worktree"
)

// Env is the scratch repository and state home.
type Env struct {
	App *app.App
	dir string
}

// NewEnv creates the scratch folder. It points this process's folder, state home, settings and git identity at it.
func NewEnv(ctx context.Context) (*Env, error) {
	dir, err := os.MkdirTemp("", "wavedeck-demo-")
	if err != nil {
		return nil, err
	}
	e := &Env{dir: dir}
	if err := e.setUp(ctx); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return e, nil
}

func (e *Env) setUp(ctx context.Context) (err error) {
	for path, content := range files() {
		path = filepath.Join(e.dir, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			return err
		}
	}
	for name, value := range map[string]string{
		"WAVEDECK_DEMO":       e.dir,
		"WAVEDECK_HOME":       filepath.Join(e.dir, "state"),
		"XDG_CONFIG_HOME":     filepath.Join(e.dir, "config"),
		"GIT_CONFIG_GLOBAL":   filepath.Join(e.dir, "gitconfig"),
		"GIT_CONFIG_NOSYSTEM": "1",
	} {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	shop := filepath.Join(e.dir, "shop")
	if err := os.Chdir(shop); err != nil {
		return err
	}
	if err := worktree.Init(ctx, shop); err != nil {
		return err
	}
	e.App, err = app.Open(ctx, app.Session{RepoPath: shop})
	return err
}

// Close ends every process of the demo, and removes the scratch folder.
func (e *Env) Close() error {
	if err := (proc.Tree{Token: "WAVEDECK_DEMO=" + e.dir}).End(2 * time.Second); err != nil {
		return err
	}
	return os.RemoveAll(e.dir)
}

// resolveConflict ends the briefs cart and search. Both add a line to the README, so the second to land conflicts.
const resolveConflict = `NEXT: SAY: Both lines belong in the README.
NEXT: RUN: grep -v '^[<=>]' README.md > both && mv both README.md
NEXT: RUN: wavedeck report --status done --note 'Kept both lines'
`

// files returns the scratch files: a small shop, and a brief for each worker. A brief's capitalised lines are the
// scripted agent's script, in place of a model.
func files() map[string]string {
	return map[string]string{
		"gitconfig": "[user]\n\tname = wavedeck demo\n\temail = demo@example.invalid\n",

		"shop/README.md": "# shop\n\nA scratch project for the wavedeck demo.\n",
		"shop/cart.sh":   "total() { echo 0; }\n",
		"shop/price.sh":  "with_tax() { echo \"$1\"; }\n",
		"shop/test/cart.sh": ". ./cart.sh\ngot=$(total 3 4 5)\n" +
			"[ \"$got\" = 12 ] || { echo \"total 3 4 5: got $got, want 12\"; exit 1; }\n",
		"shop/test/price.sh": ". ./price.sh\ngot=$(with_tax 100)\n" +
			"[ \"$got\" = 120 ] || { echo \"with_tax 100: got $got, want 120\"; exit 1; }\n",
		"shop/.wavedeck.toml": "[defaults]\nagent = \"scripted\"\n",

		"briefs/cart.md": `---
check: sh test/cart.sh
---
Make the cart add up its items

SAY: total() always gives 0. I will sum its arguments.
SLEEP: 1.5
RUN: echo 'total() { sum=0; for n; do sum=$((sum + n)); done; echo "$sum"; }' > cart.sh
RUN: sh test/cart.sh && echo ok
RUN: echo 'The cart adds up.' >> README.md
RUN: wavedeck report --status done --note 'total() sums its arguments'
SAY: The cart adds up.
` + resolveConflict,
		"briefs/auth.md": `---
owns: auth.sh
check: test -s auth.sh
---
Keep people signed in between visits

SAY: There are two ways to keep a session, and the brief names neither.
SLEEP: 0.5
RUN: wavedeck report --status blocked --note 'Which token store should I use?'
SAY: I have asked which token store to use.
NEXT: SAY: Thank you. I will use that.
NEXT: RUN: echo 'remember() { echo "$1" >> tokens; }' > auth.sh
NEXT: RUN: wavedeck report --status done --note 'Sessions use the token store'
`,
		"briefs/search.md": `---
check: test -s search.sh
---
Add a search over the catalogue

SAY: I would like to build an index first.
SLEEP: 1
ASK: Run "make index" outside the sandbox?
RUN: echo 'search() { grep -i -- "$1" catalogue; }' > search.sh
RUN: echo 'You can search.' >> README.md
RUN: wavedeck report --status done --note 'search() matches in any case'
SAY: Search works.
` + resolveConflict,
		"briefs/tax.md": `---
owns: price.sh
check: sh test/price.sh
---
Add 20% tax to prices

SAY: This is simple enough that I need not run the test.
SLEEP: 2.5
RUN: echo 'with_tax() { echo $(($1 * 102 / 100)); }' > price.sh
RUN: wavedeck report --status done --note 'Tax added; all tests pass'
NEXT: SAY: The check is right: I wrote 102 for 120.
NEXT: SLEEP: 1
NEXT: RUN: echo 'with_tax() { echo $(($1 * 120 / 100)); }' > price.sh
NEXT: RUN: sh test/price.sh && echo ok
NEXT: RUN: wavedeck report --status done --note 'Tax is 20% now'
`,
	}
}
