package run

import (
	"context"
	"fmt"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/notice"
	"github.com/wavedeck/wavedeck/internal/text"
)

// openLog makes the run keep its notices and its workers' changes of state in a file. A run goes on without one.
func (r *run) openLog() {
	file, err := r.Ledger.CreateRunLog()
	if err != nil {
		r.Notify.Warnf("this run keeps no log: %v", err)
		return
	}
	r.log = file
	notify := r.Notify
	r.App = r.With(func(n notice.Notice) {
		writeLog(file, n.String())
		if notify != nil {
			notify(n)
		}
	}, r.Ask)
}

// closeLog ends the log with the run's summary and its error. It returns the log's path.
func (r *run) closeLog(ctx context.Context, runErr error) string {
	if r.log == nil {
		return ""
	}
	summary := r.Summarize(context.WithoutCancel(ctx), r.workers)
	writeLog(r.log, "the run has ended\n"+summary.Text(func(args string) string { return "wavedeck " + args }))
	if runErr != nil {
		writeLog(r.log, apperr.Text(runErr))
	}
	return r.log.Path
}

// writeLog ignores errors, since a full disk shows in more important ways.
func writeLog(log *ledger.RunLog, line string) {
	if log != nil {
		fmt.Fprintln(log, time.Now().Format(time.DateTime), text.EscapeLines(line))
	}
}
