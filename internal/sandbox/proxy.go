package sandbox

import (
	"context"
	"crypto/subtle"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
)

// quietLog is for servers, since this process's stderr may be a person's terminal.
func quietLog() *log.Logger { return log.New(io.Discard, "", 0) }

func serveHTTP(ctx context.Context, listener net.Listener, handle http.HandlerFunc) {
	server := &http.Server{ErrorLog: quietLog(), Handler: handle}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	_ = server.Serve(listener)
}

// serveProxy answers as an HTTP proxy until ctx ends. Unless authorization is empty, a request must have it.
func (n *Network) serveProxy(ctx context.Context, listener net.Listener, authorization string) {
	serveHTTP(ctx, listener, func(w http.ResponseWriter, r *http.Request) {
		wanted, ok := AddressOfURL(r.URL.String())
		switch {
		case authorization != "" && subtle.ConstantTimeCompare([]byte(r.Header.Get("Proxy-Authorization")), []byte(authorization)) == 0:
			w.Header().Set("Proxy-Authenticate", `Basic realm="wavedeck"`)
			w.WriteHeader(http.StatusProxyAuthRequired)
		case !ok:
			http.Error(w, "this is the proxy of wavedeck's sandbox", http.StatusBadRequest)
		case !Allows(n.allowed(), wanted):
			if n.Refused != nil {
				n.Refused(wanted.String())
			}
			http.Error(w, "wavedeck's sandbox does not allow "+wanted.String(), http.StatusForbidden)
		case r.Method == http.MethodConnect:
			n.tunnel(ctx, w, wanted)
		default:
			n.Registries.relay(w, r)
		}
	})
}

// serveRegistry stands in for a registry to which the user has a login.
func (n *Network) serveRegistry(ctx context.Context, listener net.Listener, scheme string, to Address) {
	if scheme == "https" {
		listener = tls.NewListener(listener, &tls.Config{
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return certificateFor(to.Name) },
		})
	}
	serveHTTP(ctx, listener, func(w http.ResponseWriter, r *http.Request) {
		r.URL.Scheme, r.URL.Host = scheme, to.String()
		n.Registries.relay(w, r)
	})
}

func (n *Network) tunnel(ctx context.Context, w http.ResponseWriter, to Address) {
	var server net.Conn
	scheme := n.Registries.schemeOfLogin(to)
	if scheme == "" {
		var err error
		if server, err = n.Registries.dial(ctx, to); err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer server.Close()
	}
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
	client := bufferedConn{conn, buffered.Reader}
	if scheme == "" {
		join(ctx, client, server)
	} else {
		n.serveRegistry(ctx, &onceListener{conn: client}, scheme, to)
	}
}

// A bufferedConn is a connection of which a part has been read ahead.
type bufferedConn struct {
	net.Conn
	reader io.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }
func (c bufferedConn) CloseWrite() error          { return closeWrite(c.Conn) }

func closeWrite(conn net.Conn) error {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return conn.Close()
}

// A onceListener gives a server one connection.
type onceListener struct {
	conn    net.Conn
	isTaken bool
}

func (l *onceListener) Accept() (net.Conn, error) {
	if l.isTaken {
		return nil, net.ErrClosed
	}
	l.isTaken = true
	return l.conn, nil
}

func (l *onceListener) Close() error   { return nil }
func (l *onceListener) Addr() net.Addr { return l.conn.LocalAddr() }

// forward joins each connection to one that dial makes, until the listener is closed. Those end with ctx.
func forward(ctx context.Context, listener net.Listener, dial func() (net.Conn, error)) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			if server, err := dial(); err == nil {
				join(ctx, client, server)
			}
			client.Close()
		}()
	}
}

// join copies both ways until both sides have finished, or ctx ends.
func join(ctx context.Context, a, b net.Conn) {
	closeBoth := func() { a.Close(); b.Close() }
	defer closeBoth()
	defer context.AfterFunc(ctx, closeBoth)()
	done := make(chan struct{})
	pass := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = closeWrite(to)
		done <- struct{}{}
	}
	go pass(a, b)
	go pass(b, a)
	<-done
	<-done
}
