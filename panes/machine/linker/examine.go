package linker

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/panes/machine/kube"
)

// Examine logs in to a machine anew, and asks what it has. In a cluster it makes a pod with no claim, and deletes it.
func Examine(ctx context.Context, m settings.Machine, home string, probe machine.Probe) (found machine.Probed, err error) {
	var transports []machine.Transport
	if m.IsCluster() {
		pod := kube.PodOf(m, home, strings.ToLower(rand.Text()[:8]), "0-doctor")
		pod.IsTrial = true
		defer func() { _ = pod.Delete(context.WithoutCancel(ctx), false) }() // its deadline ends it otherwise
		if err := awaitRunning(ctx, pod); err != nil {
			return found, err
		}
		transports = append(transports, pod.Transport())
	} else {
		transports = sshTransports(ctx, m.SSH)
	}
	conn, err := connect(ctx, m, transports)
	if err != nil {
		return found, err
	}
	defer conn.Close()
	go conn.closeWhenSilent(ctx)
	if found, err = machine.ProbeCall.Call(ctx, conn.target(""), probe); err != nil {
		return found, err
	}
	return found, errors.Join(found.GitFailure.Err(), checkClock(m.Name, found.Now))
}

func awaitRunning(ctx context.Context, pod kube.Pod) error {
	for began := time.Now(); ; time.Sleep(200 * time.Millisecond) {
		state, err := pod.State(ctx)
		if err != nil || state.Phase == kube.Running {
			return err
		}
		hasFailed := state.Phase == kube.Ended
		if !hasFailed {
			state, err = pod.BringUp(ctx, state)
		}
		if err != nil {
			return err
		}
		if hasFailed || state.IsStuck || time.Since(began) > podPatience {
			return fmt.Errorf("a trial worker would not start: %s", state.Reason)
		}
	}
}
