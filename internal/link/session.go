package link

import (
	"io"
	"time"

	"github.com/xtaci/smux"
)

// PingEvery is how often each end of a connection sends something, even with nothing to say.
const PingEvery = 2 * time.Second

// A Session carries many streams over one pipe. A stream that nobody reads holds up no other.
type Session = smux.Session

// NewSession starts a session. Only the local end opens streams.
func NewSession(pipe io.ReadWriteCloser, isNear bool) (*Session, error) {
	config := smux.DefaultConfig()
	config.Version, config.KeepAliveInterval = 2, PingEvery
	config.MaxStreamBuffer, config.MaxReceiveBuffer = 512<<10, 256<<20
	if isNear {
		return smux.Client(pipe, config)
	}
	return smux.Server(pipe, config)
}

// Mark begins each line of the handshake. Whatever else comes before the session, such as a greeting from a shell's
// start-up file, is skipped.
const Mark = "wavedeck-link-1:"
