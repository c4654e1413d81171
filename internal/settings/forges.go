package settings

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/secret"
	"github.com/wavedeck/wavedeck/internal/text"
)

// A ForgeKind is the software that a forge runs.
type ForgeKind string

const (
	Gitea  ForgeKind = "gitea" // or Forgejo
	GitHub ForgeKind = "github"
	GitLab ForgeKind = "gitlab"
)

// A Forge is a [forges."HOST"] table.
type Forge struct {
	Kind     ForgeKind
	TokenEnv string // the name of a variable; only Gitea has one

	at Position // of its first key
}

func (s *Settings) setForge(file string, e entry) error {
	host := strings.ToLower(e.path[1])
	switch isHost := regexp.MustCompile(`^(\w[\w.-]*|\[[0-9a-f:.]+\])(:\d+)?$`).MatchString(host); {
	case IsProjectFile(file):
		return fmt.Errorf("only your own settings can name a forge; move it to %s", UserFile())
	case !isHost:
		return errors.New(`a forge's name is its host and any port, as in [forges."git.example.com:3000"]`)
	}
	key, err := findName("key", e.path[2], "kind", "token-env")
	if err != nil {
		return err
	}
	value, err := e.oneValue()
	f, isKnown := s.Forges[host]
	if !isKnown {
		f.at = Position{file, e.line}
	}
	isName := regexp.MustCompile(`^[A-Za-z_]\w*$`).MatchString(value) && !regexp.MustCompile(`^[0-9a-f]{32,}$`).MatchString(value)
	switch {
	case err != nil:
	case key == "token-env" && !isName: // it may be the token itself, so it is not repeated
		err = errors.New(`takes the name of an environment variable, such as "GITEA_TOKEN"`)
	case key == "token-env":
		f.TokenEnv = value
	case strings.EqualFold(value, "forgejo"):
		f.Kind = Gitea
	default:
		f.Kind, err = findName("kind", value, Gitea, GitHub, GitLab)
	}
	s.Forges = withEntry(s.Forges, host, f)
	return err
}

// checkForges returns an error for each forge whose keys do not go together.
func (s *Settings) checkForges() (errs []error) {
	for _, host := range slices.Sorted(maps.Keys(s.Forges)) {
		f, problem := s.Forges[host], ""
		switch {
		case f.Kind == "":
			problem = `needs a kind: "gitea", "gitlab" or "github"`
		case f.Kind == Gitea && f.TokenEnv == "":
			problem = "needs token-env, the name of the variable that has your token"
		case f.Kind != Gitea && f.TokenEnv != "":
			problem = "uses the login of gh or glab, so it takes no token-env"
		default:
			continue
		}
		errs = append(errs, fmt.Errorf("%s:%d: forge %q %s", text.Escape(f.at.File), f.at.Line, host, problem))
	}
	return errs
}

// tokenVariables lists what each token-env names.
func (s Settings) tokenVariables() (names []string) {
	for _, f := range s.Forges {
		if f.TokenEnv != "" {
			names = append(names, f.TokenEnv)
		}
	}
	slices.Sort(names)
	return names
}

func withhold(names []string) {
	for _, name := range names {
		secret.Withhold(name)
	}
}

// WithholdTokens takes the variables that token-env names out of this process's environment, as each reading of the settings
// does. A mistake in the file is left for whoever needs the settings to report.
func WithholdTokens() { _, _ = Load("") }
