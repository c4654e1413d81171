package sandbox

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// A Host is a name or an address that may be reached. A name that begins with "*." stands for all names under it.
type Host struct {
	Name string `json:"name"`
	Port string `json:"port,omitempty"` // empty for any port
}

// ParseHost reads "example.com", "*.example.com", "localhost:5432", or a URL with no path.
func ParseHost(text string) (Host, error) {
	address := strings.TrimSpace(text)
	if ip, err := netip.ParseAddr(address); err == nil {
		return Host{Name: ip.String()}, nil
	}
	if !strings.Contains(address, "://") {
		address = "//" + address
	}
	parsed, err := url.Parse(address)
	if err == nil && strings.Trim(parsed.Path, "/") == "" && parsed.User == nil {
		host := Host{normalName(parsed.Hostname()), parsed.Port()}
		_, portErr := strconv.ParseUint(cmp.Or(host.Port, "0"), 10, 16)
		name := strings.TrimPrefix(host.Name, "*.")
		if name != "" && portErr == nil && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789.-_:") == "" {
			return host, nil
		}
	}
	return Host{}, fmt.Errorf("%q is not a host; write example.com, *.example.com or localhost:5432, one to an item", text)
}

// HostOfURL returns the one host and port that a URL leads to.
func HostOfURL(address string) (Host, bool) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" {
		return Host{}, false
	}
	usualPort := map[string]string{"http": "80", "https": "443"}[parsed.Scheme]
	return Host{normalName(parsed.Hostname()), cmp.Or(parsed.Port(), usualPort)}, true
}

func normalName(name string) string { return strings.TrimSuffix(strings.ToLower(name), ".") }

func (h Host) String() string {
	if h.Port == "" {
		return h.Name
	}
	return net.JoinHostPort(h.Name, h.Port)
}

// covers reports whether all that other allows is allowed by h.
func (h Host) covers(other Host) bool {
	suffix, isWildcard := strings.CutPrefix(h.Name, "*")
	sameName := h.Name == other.Name || (h.isLoopback() && other.isLoopback()) || (isWildcard && strings.HasSuffix(other.Name, suffix))
	return sameName && (h.Port == "" || h.Port == other.Port)
}

// Allows reports whether any of the hosts covers wanted.
func Allows(hosts []Host, wanted Host) bool {
	return slices.ContainsFunc(hosts, func(h Host) bool { return h.covers(wanted) })
}

// Common returns the hosts of each list that the other list allows too.
func Common(a, b []Host) []Host {
	both := []Host{}
	for _, h := range slices.Concat(a, b) {
		if Allows(a, h) && Allows(b, h) && !slices.Contains(both, h) {
			both = append(both, h)
		}
	}
	return both
}

// loopbackNames reach the sandbox's own servers, when it has a network of its own.
var loopbackNames = []string{"localhost", "127.0.0.1", "::1"}

func (h Host) isLoopback() bool { return slices.Contains(loopbackNames, h.Name) }
