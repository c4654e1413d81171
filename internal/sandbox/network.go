package sandbox

import (
	"context"
	"crypto/rand"
	"net"
	"net/url"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

// A Network is what a sandbox can reach. It has a network of its own, whose only ways out are the proxy and the
// forwarded ports, unless Allow has Everywhere.
type Network struct {
	Allow      []Address
	Registries Registries           // these are allowed too
	Refused    func(address string) // is told of each connection that is refused; it may be nil
	// OwnPorts are ports of the machine's loopback. The machine reaches the sandbox's server on one.
	OwnPorts []int
	// Group names the sandboxes that reach each other's servers: on any port within a process, and otherwise on OwnPorts.
	Group string
}

// Everywhere allows every host. The sandbox then shares the machine's network.
var Everywhere = Address{Name: "*"}

// NetworkOf returns the network for the setting of that name. Its hosts add to the package registries, but an empty
// list that is not nil allows nothing.
func NetworkOf(setting []Address) *Network {
	registries := usersRegistries()
	if setting != nil && len(setting) == 0 {
		return &Network{Registries: Registries{route: registries.route}}
	}
	n := &Network{Allow: slices.Clone(setting), Registries: registries}
	for _, name := range publicRegistries {
		n.Allow = append(n.Allow, Address{name, "443"})
	}
	return n
}

func (n *Network) isShared() bool { return n == nil || slices.Contains(n.Allow, Everywhere) }

func (n *Network) allowed() []Address { return slices.Concat(n.Allow, n.Registries.hosts) }

// Reaches reports whether the sandbox can reach a URL.
func (n *Network) Reaches(url string) bool {
	host, ok := AddressOfURL(url)
	return ok && Allows(n.allowed(), host)
}

// AllowLine says how a user allows the hosts that a sandbox has refused.
func AllowLine(hosts []string) string {
	var quoted []string
	for _, host := range hosts {
		quoted = append(quoted, strconv.QuoteToASCII(strings.TrimSuffix(host, ":443")))
	}
	return "add network = [" + strings.Join(quoted, ", ") + "] under [sandbox] in your own settings"
}

// proxyAddress is where the proxy listens, in the sandbox's own network.
const proxyAddress = "127.0.0.1:31280"

// forwarded returns the ports of the machine's loopback that the sandbox reaches at the same port of its own.
func (n *Network) forwarded() (hosts []Address) {
	for _, h := range n.allowed() {
		isNew := !slices.ContainsFunc(hosts, func(other Address) bool { return other.Port == h.Port })
		// A sandbox cannot listen on a privileged port, so that is reached through the proxy.
		if h.isLoopback() && h.portNumber() >= 1024 && isNew {
			hosts = append(hosts, h)
		}
	}
	return hosts
}

// trustFile is where a sandbox has the certificates that its tools must trust, if the proxy logs in for them.
const trustFile = "/dev/shm/wavedeck-certificates.pem"

// open prepares cmd's network. It returns more arguments for bwrap.
func (n *Network) open(ctx context.Context, cmd *exec.Cmd) (arguments []string, err error) {
	proxy := &url.URL{Scheme: "http", Host: proxyAddress}
	needsProxy := func(h Address) bool { return h.isLoopback() && h.portNumber() < 1024 }
	proxiesLoopback := slices.ContainsFunc(n.allowed(), needsProxy)
	if n.isShared() {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		// Any process on the machine can connect to it.
		proxy.Host, proxy.User = listener.Addr().String(), url.UserPassword("wavedeck", rand.Text())
		proxiesLoopback = slices.ContainsFunc(n.Registries.logins, func(l login) bool { return l.host.isLoopback() })
		go n.serveProxy(ctx, listener, basicAuthorization(proxy.User))
	} else {
		addresses := []string{proxyAddress}
		for _, host := range n.forwarded() {
			if host.Name == "localhost" {
				host.Name = "127.0.0.1"
			}
			addresses = append(addresses, host.String())
		}
		cmd.Env = append(cmd.Env, listenVariable+"="+strings.Join(addresses, " "))
	}
	direct := ""
	if !proxiesLoopback {
		direct = strings.Join(loopbackNames, ",")
	}
	set := func(value string, names ...string) {
		for _, name := range names {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	// A tool's own variable wins over a proxy in its settings, which the sandbox could not reach.
	set(proxy.String(), "http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY", "npm_config_proxy", "npm_config_https_proxy",
		"YARN_HTTP_PROXY", "YARN_HTTPS_PROXY", "PIP_PROXY", "CARGO_HTTP_PROXY")
	set("", "all_proxy", "ALL_PROXY")
	set(direct, "no_proxy", "NO_PROXY", "npm_config_noproxy")
	set("1", "NODE_USE_ENV_PROXY")
	cmd.Env = slices.Concat(n.Registries.variables, cmd.Env)

	certificates, err := n.Registries.trustedInside()
	if certificates == nil {
		return nil, err
	}
	set(trustFile, "SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "npm_config_cafile",
		"REQUESTS_CA_BUNDLE", "PIP_CERT", "CARGO_HTTP_CAINFO")
	cmd.ExtraFiles = append(cmd.ExtraFiles, certificates)
	return []string{"--ro-bind-data", strconv.Itoa(2 + len(cmd.ExtraFiles)), trustFile}, nil
}

// serve serves the listeners that the helper has opened, until ctx ends.
func (n *Network) serve(ctx context.Context, listeners []net.Listener) {
	go n.serveProxy(ctx, listeners[0], "")
	for i, to := range n.forwarded() {
		context.AfterFunc(ctx, func() { listeners[i+1].Close() })
		if scheme := n.Registries.schemeOfLogin(to); scheme != "" {
			go n.serveRegistry(ctx, listeners[i+1], scheme, to)
		} else {
			go forward(ctx, listeners[i+1], func() (net.Conn, error) { return n.Registries.dial(ctx, to) })
		}
	}
}
