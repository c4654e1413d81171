package forge

import (
	"net"
	"net/url"
	"strings"

	"github.com/wavedeck/wavedeck/internal/text"
)

// An Address says where a repository is.
type Address struct {
	Scheme string // "https", "http", or another that has no API, such as "ssh"
	Host   string // in lower case, with its port if the URL has one
	Path   string // such as "owner/name", or "group/subgroup/name"
}

var addressPattern = text.Pattern(`^(?:([\w+]+)://(?:[^/]*@)?([^/@\s]+)/|(?:[^@/]+@)?([^:/@\s]+):/?)` + // the scheme and the host
	`((?:[\w.~+-]+/)+[\w.+-]+?)(?:\.git)?/*$`)

// ParseAddress reads the URL of a git remote, or a repository's web address. It drops any login.
func ParseAddress(remoteURL string) (Address, bool) {
	m := addressPattern().FindStringSubmatch(remoteURL)
	if m == nil {
		return Address{}, false
	}
	a := Address{strings.ToLower(m[1]), strings.ToLower(m[2] + m[3]), m[4]}
	if a.Scheme == "" {
		a.Scheme = "ssh"
	}
	return a, true
}

// IsWeb reports whether the address is one that a browser could open.
func (a Address) IsWeb() bool { return a.Scheme == "https" || a.Scheme == "http" }

// WithoutPort is the host without its port.
func (a Address) WithoutPort() string {
	return strings.TrimSuffix(a.Host, ":"+(&url.URL{Host: a.Host}).Port())
}

// IsLoopback reports whether the host is this machine.
func (a Address) IsLoopback() bool {
	return a.WithoutPort() == "localhost" || net.ParseIP(strings.Trim(a.WithoutPort(), "[]")).IsLoopback()
}

// String is the address as a URL.
func (a Address) String() string { return a.Scheme + "://" + a.Host + "/" + a.Path }
