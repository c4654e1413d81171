package connect

import (
	"context"
	"maps"
	"slices"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/worktree"
)

// A site is the forge of a repository. Its address is the repository's on the web, also if the remote uses ssh.
type site struct {
	forge.Address
	settings.Forge
	isGuess bool // nothing names its host, so it is GitHub only if gh knows it
}

var wellKnown = map[string]settings.Forge{"github.com": {Kind: settings.GitHub}, "gitlab.com": {Kind: settings.GitLab}}

// remotesOf returns the address of each remote that has one, by the remote's name.
func remotesOf(ctx context.Context, repo *worktree.Repo) map[string]forge.Address {
	if repo == nil {
		return nil
	}
	remotes := map[string]forge.Address{}
	names, _ := repo.Remotes(ctx) // gh explains a repository that has none
	for _, name := range names {
		url, _ := repo.RemoteURLs(ctx, name)
		if address, ok := forge.ParseAddress(url); ok {
			remotes[name] = address
		}
	}
	return remotes
}

// siteOf chooses the forge of "origin", or else of the first remote. If "upstream" is on that forge too, origin is its fork.
func siteOf(remotes map[string]forge.Address, forges map[string]settings.Forge) site {
	for _, name := range append([]string{"origin", "upstream"}, slices.Sorted(maps.Keys(remotes))...) {
		if remote, exists := remotes[name]; exists {
			s := siteAt(remote, forges)
			if upstream := siteAt(remotes["upstream"], forges); upstream.Host == s.Host {
				return upstream
			}
			return s
		}
	}
	return site{Forge: settings.Forge{Kind: settings.GitHub}}
}

// siteAt finds the entry for a remote's host. The port of ssh says nothing of the web's, so for ssh an entry may have
// another. A token travels in clear only to this machine, or where the remote itself says http.
func siteAt(remote forge.Address, forges map[string]settings.Forge) site {
	s := site{Address: remote}
	entry, isNamed := forges[remote.Host]
	if !remote.IsWeb() {
		s.Scheme = "https"
		if remote.IsLoopback() {
			s.Scheme = "http"
		}
		s.Host = remote.WithoutPort()
		for _, host := range slices.Sorted(maps.Keys(forges)) {
			if host != remote.Host && (forge.Address{Host: host}).WithoutPort() == s.Host && (!isNamed || s.Host != remote.Host) {
				s.Host, entry, isNamed = host, forges[host], true
				break
			}
		}
	}
	if !isNamed {
		entry, isNamed = wellKnown[s.Host]
	}
	if s.Forge, s.isGuess = entry, !isNamed; s.isGuess {
		s.Kind = settings.GitHub
	}
	return s
}
