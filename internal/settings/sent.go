package settings

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/wavedeck/wavedeck/internal/sandbox"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// Sent is the part of the settings that a worker's host and checks need on another machine. Its paths begin with "~/"
// or "./" if they are in the home folder or the checkout.
type Sent struct {
	Agents            map[string]Agent
	Deps              worker.Deps
	Setup, Teardown   []string
	Read, Write, Hide []string
	Env               []string // names only
	Network           []sandbox.Address
	Withheld          []string // the names that token-env gives
}

// sentFile is where a copy of a repository keeps Sent. No commit can put a file there.
func sentFile(root string) string { return filepath.Join(root, ".git", "wavedeck-settings.json") }

// ToSend returns what another machine needs of the settings of the checkout at root.
func (s Settings) ToSend(root string) Sent {
	shorten := func(paths []string) (short []string) {
		for _, path := range paths {
			if rest, found := strings.CutPrefix(path, root+"/"); found {
				path = "./" + rest
			} else if rest, found := strings.CutPrefix(path, os.Getenv("HOME")+"/"); found {
				path = "~/" + rest
			}
			short = append(short, path)
		}
		return short
	}
	limits := s.Sandbox.Limits(s.Sandbox.Project)
	return Sent{s.Agents, s.Deps, s.Setup, s.Teardown, shorten(s.Sandbox.Read), shorten(s.Sandbox.Write), shorten(limits.Hide), s.Sandbox.Env, limits.Network, s.tokenVariables()}
}

// Save stores the settings for Load, in the copy of a repository at root.
func (sent Sent) Save(root string) error {
	withhold(sent.Withheld)
	data, err := json.Marshal(sent)
	if stored, _ := os.ReadFile(sentFile(root)); err != nil || slices.Equal(stored, data) {
		return err
	}
	return renameio.WriteFile(sentFile(root), data, 0o600)
}

// AgentsOver adds this machine's own agents to those that were sent. Its own win, as they know where its programs are.
func (s Settings) AgentsOver(sent map[string]Agent) map[string]Agent {
	all := map[string]Agent{}
	maps.Copy(all, sent)
	maps.Copy(all, s.Agents)
	return all
}

// addSent adds what Save stored, if anything.
func (s *Settings) addSent(root string) error {
	data, _ := os.ReadFile(sentFile(root))
	if root == "" || data == nil {
		return nil
	}
	var sent Sent
	if err := json.Unmarshal(data, &sent); err != nil {
		return err
	}
	withhold(sent.Withheld)
	read, readErr := entry{values: sent.Read}.paths(root)
	write, writeErr := entry{values: sent.Write}.paths(root)
	hide, hideErr := entry{values: sent.Hide}.paths(root)
	s.Sandbox.Read, s.Sandbox.Env = append(s.Sandbox.Read, read...), append(s.Sandbox.Env, sent.Env...)
	s.Agents, s.WasSent = s.AgentsOver(sent.Agents), true
	s.Deps, s.Setup, s.Teardown, s.OnEvent = sent.Deps, sent.Setup, sent.Teardown, "" // on-event runs where the worker was dispatched
	limits := &s.Sandbox.User
	s.Sandbox.Write, limits.Hide = append(s.Sandbox.Write, write...), append(limits.Hide, hide...)
	if limits.Network == nil {
		limits.Network = sent.Network
	} else {
		limits.Network = sandbox.Narrow(limits.Network, sent.Network)
	}
	return errors.Join(readErr, writeErr, hideErr)
}
