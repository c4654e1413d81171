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

// An Address is a host that may be reached. A name that begins with "*." stands for all names under it.
type Address struct {
	Name string `json:"name"`
	Port string `json:"port,omitempty"` // empty for any port
}

// ParseAddress reads "example.com", "*.example.com", "localhost:5432", or a URL with no path.
func ParseAddress(text string) (Address, error) {
	address := strings.TrimSpace(text)
	if ip, err := netip.ParseAddr(address); err == nil {
		return Address{Name: ip.String()}, nil
	}
	if !strings.Contains(address, "://") {
		address = "//" + address
	}
	parsed, err := url.Parse(address)
	if err == nil && strings.Trim(parsed.Path, "/") == "" && parsed.User == nil {
		host := Address{normalName(parsed.Hostname()), parsed.Port()}
		_, portErr := strconv.ParseUint(cmp.Or(host.Port, "0"), 10, 16)
		name := strings.TrimPrefix(host.Name, "*.")
		if name != "" && portErr == nil && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789.-_:") == "" {
			return host, nil
		}
	}
	return Address{}, fmt.Errorf("%q is not a host; write example.com, *.example.com or localhost:5432, one to an item", text)
}

// AddressOfURL returns the one host and port that a URL leads to.
func AddressOfURL(address string) (Address, bool) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" {
		return Address{}, false
	}
	usualPort := map[string]string{"http": "80", "https": "443"}[parsed.Scheme]
	return Address{normalName(parsed.Hostname()), cmp.Or(parsed.Port(), usualPort)}, true
}

func normalName(name string) string { return strings.TrimSuffix(strings.ToLower(name), ".") }

func (a Address) String() string {
	if a.Port == "" {
		return a.Name
	}
	return net.JoinHostPort(a.Name, a.Port)
}

func (a Address) portNumber() int {
	number, _ := strconv.Atoi(a.Port)
	return number
}

// covers reports whether all that other allows is allowed by a.
func (a Address) covers(other Address) bool {
	suffix, isWildcard := strings.CutPrefix(a.Name, "*")
	sameName := a.Name == other.Name || (a.isLoopback() && other.isLoopback()) || (isWildcard && strings.HasSuffix(other.Name, suffix))
	return sameName && (a.Port == "" || a.Port == other.Port)
}

// Allows reports whether any of the hosts covers wanted.
func Allows(hosts []Address, wanted Address) bool {
	return slices.ContainsFunc(hosts, func(a Address) bool { return a.covers(wanted) })
}

// Narrow returns what is left of a setting of hosts under a second one, which can only tighten it. A nil list is one that
// is not set, and adds no host. An empty list allows nothing.
func Narrow(setting, limit []Address) (both []Address) {
	switch {
	case limit == nil || setting != nil && len(setting) == 0:
		return setting
	case len(limit) == 0:
		return limit
	}
	for _, h := range slices.Concat(setting, limit) {
		if Allows(setting, h) && Allows(limit, h) && !slices.Contains(both, h) {
			both = append(both, h)
		}
	}
	return both
}

// loopbackNames reach the sandbox's own servers, when it has a network of its own.
var loopbackNames = []string{"localhost", "127.0.0.1", "::1"}

func (a Address) isLoopback() bool { return slices.Contains(loopbackNames, a.Name) }
