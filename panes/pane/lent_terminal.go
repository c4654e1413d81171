package pane

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/wavedeck/wavedeck/internal/socket"
	"github.com/wavedeck/wavedeck/panes/screen"
)

// A loan is the body of a kindLend record.
type loan struct {
	DetachKey string `json:"detach_key"`
	Hint      string `json:"hint"` // drawn over the first paint
}

// A lentTerminal is the terminal of an attach, in the hands of the process that serves the pane's socket. A key and its echo
// then wake one process fewer each. To the rest of that process it is a client like any other: it gives requests, and takes records.
type lentTerminal struct {
	*io.PipeReader // the lender's own requests, and its keys
	lender         *conn
	file           *os.File
	raw            syscall.RawConn
	hint           string
	ending         sync.Once
}

// borrowTerminal answers a kindLend request. The lender has sent nothing after it.
func borrowTerminal(lender *conn, request []byte) (*lentTerminal, error) {
	var l loan
	if err := json.Unmarshal(request, &l); err != nil {
		return nil, err
	}
	detachKey, err := screen.ParseDetachKey(l.DetachKey)
	if err != nil {
		return nil, err
	}
	if err := lender.request(kindWilling, nil); err != nil {
		return nil, err
	}
	file, err := receiveFile(lender)
	if err != nil {
		return nil, err
	}
	t := &lentTerminal{lender: lender, file: file, hint: l.Hint}
	t.raw, _ = file.SyscallConn() // it fails only for nil
	var requests *io.PipeWriter
	t.PipeReader, requests = io.Pipe()
	go t.passRequests(requests)
	go t.passKeys(requests, detachKey)
	return t, nil
}

// receiveFile reads one byte, which carries a descriptor.
func receiveFile(from *conn) (*os.File, error) {
	control := make([]byte, unix.CmsgSpace(4))
	_, n, _, _, err := from.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, err
	}
	var fds []int
	if messages, _ := unix.ParseSocketControlMessage(control[:n]); len(messages) == 1 {
		fds, _ = unix.ParseUnixRights(&messages[0])
	}
	if len(fds) == 0 {
		return nil, errors.New("no terminal came")
	}
	return os.NewFile(uintptr(fds[0]), "terminal"), nil
}

// passRequests passes on whole records, so that no key lands inside one. The loan ends when the lender leaves.
func (t *lentTerminal) passRequests(to io.Writer) {
	defer t.Close()
	for requests := readRecords(t.lender); ; {
		kind, body, err := requests.next()
		if err != nil {
			return
		}
		_, _ = to.Write(appendRecord(nil, kind, body)) // it fails only after Close
	}
}

func (t *lentTerminal) passKeys(to io.Writer, detachKey screen.Key) {
	send := func(kind byte, body []byte) { _, _ = to.Write(appendRecord(nil, kind, body)) } // as above
	filter := newKeyFilter(detachKey, func(c rgb) { send(kindBackground, c[:]) })
	for input := make([]byte, 16<<10); ; {
		n, err := socket.Read(t.raw, input)
		if err != nil {
			t.refuse(fmt.Sprint("reading the terminal: ", err))
			return
		}
		keys, detach := filter.feed(input[:n])
		if len(keys) > 0 {
			send(kindInput, keys)
		}
		if detach {
			t.end(appendRecord(nil, kindEnd, nil))
			return
		}
	}
}

// show writes the output in the records to the terminal, until they end.
func (t *lentTerminal) show(from io.Reader) error {
	for records := readRecords(from); ; t.hint = "" {
		_, out, err := records.next()
		if why, isRefused := errors.AsType[refusal](err); isRefused {
			t.refuse(string(why))
		}
		if err == nil {
			_, err = socket.Direct(t.file).Write(append(out, t.hint...))
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// Write takes whole records.
func (t *lentTerminal) Write(records []byte) (int, error) {
	return len(records), t.show(bytes.NewReader(records))
}

// writeWhatFits takes one record of output, and returns a record of what the terminal has no room for.
func (t *lentTerminal) writeWhatFits(record []byte) []byte {
	if rest := socket.WriteWhatFits(t.raw, record[headSize:]); len(rest) > 0 {
		return appendRecord(nil, kindOutput, rest)
	}
	return nil
}

func (t *lentTerminal) refuse(why string) { t.end(appendRecord(nil, kindRefusal, []byte(why))) }

func (t *lentTerminal) Close() error {
	t.end(nil)
	return nil
}

// end lets go of the terminal before the lender hears of it, so that no key is taken from the lender's shell.
func (t *lentTerminal) end(lastRecord []byte) {
	t.ending.Do(func() {
		_ = t.file.Close()
		t.lender.writeLast(lastRecord)
		_, _ = t.lender.Close(), t.PipeReader.Close()
	})
}
