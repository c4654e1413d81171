package ledger

import "os"

func (d WorkerDir) withdrawnMark() string { return d.Path("issue-withdrawn") }

// MarkWithdrawn records that the worker is about to be stopped because its issue was closed, or has lost its label.
func (d WorkerDir) MarkWithdrawn() error { return publish(d.withdrawnMark(), nil) }

// UnmarkWithdrawn is for when the issue is back.
func (d WorkerDir) UnmarkWithdrawn() error { return os.RemoveAll(d.withdrawnMark()) }
