package kube

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes/machine"
)

// The labels of every pod and claim.
const (
	managerLabel = "app.kubernetes.io/managed-by"
	ownerLabel   = "wavedeck/owner" // a digest of the local machine's name and the state folder
	repoLabel    = "wavedeck/repo"
	workerLabel  = "wavedeck/worker"
)

// A Pod is a worker's pod and its claim, which have one name. The name is fixed, so making them can be repeated.
type Pod struct {
	Name string
	// IsTrial gives it no claim, and a deadline.
	IsTrial bool

	machine settings.Machine
	labels  map[string]string
}

// PodOf returns the pod of the worker with the given folder name, in the repository with the given ledger.IDOnMachines.
func PodOf(m settings.Machine, home, repoID, worker string) Pod {
	_, name, _ := strings.Cut(worker, "-")
	return Pod{
		Name: "wavedeck-" + repoID[strings.LastIndex(repoID, "-")+1:] + "-" + asName(worker, 40), machine: m,
		labels: map[string]string{
			managerLabel: "wavedeck", ownerLabel: ownerOf(home), repoLabel: asName(repoID, 63), workerLabel: asName(name, 63),
		},
	}
}

// asName keeps what Kubernetes allows in both a name and a label.
func asName(words string, most int) string {
	words = strings.Map(func(r rune) rune {
		if (r >= 'a' && r <= 'z') || (r >= '0' && r <= '9') {
			return r
		}
		return '-'
	}, strings.ToLower(words))
	return strings.Trim(words[:min(len(words), most)], "-")
}

func ownerOf(home string) string {
	host, _ := os.Hostname()
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(host+"\x00"+home)))
}

// Transport returns the command lines that run a shell command in the pod.
func (p Pod) Transport() machine.Transport {
	command := func(flags string) []string {
		return commandLine(p.machine, "exec", flags, p.Name, "--", "sh", "-c")
	}
	return machine.Transport{Plain: command("-i"), OnTerminal: command("-it")}
}

// A Phase says how far a pod has got.
type Phase int

// The phases.
const (
	Absent Phase = iota
	Pending
	Running
	Ending // it is being deleted
	Ended  // it has failed or was evicted, or it is pending on settings that have since changed
)

// A State is what the cluster says of a pod.
type State struct {
	Phase   Phase
	Reason  string // a clause, unless it is running
	IsStuck bool   // waiting may not be enough
}

// podDocument is as much of a Pod as State needs.
type podDocument struct {
	Metadata struct {
		DeletionTimestamp string
		Annotations       map[string]string
	}
	Status struct {
		Phase, Reason, Message                   string
		Conditions                               []struct{ Type, Status, Reason, Message string }
		InitContainerStatuses, ContainerStatuses []struct {
			State struct {
				Waiting, Terminated struct{ Reason, Message string }
			}
		}
	}
}

// State asks the cluster. Only its answer makes a pod absent: a cluster that does not answer is an error.
func (p Pod) State(ctx context.Context) (State, error) {
	out, err := run(ctx, p.machine, nil, "get", "pod", p.Name, "--ignore-not-found", "--output=json")
	if err != nil || len(out) == 0 {
		return State{Phase: Absent, Reason: "its pod was deleted"}, err
	}
	var pod podDocument
	if err := json.Unmarshal(out, &pod); err != nil {
		return State{}, fmt.Errorf("kubectl's description of pod %s: %w", p.Name, err)
	}
	state := pod.state()
	if wanted, err := p.podManifest(); err == nil && state.Phase == Pending && pod.Metadata.Annotations[digestAnnotation] != digestOf(wanted) {
		state = State{Phase: Ended, Reason: "its pod's settings have changed"}
	}
	return state, nil
}

func (pod podDocument) state() State {
	status := pod.Status
	clause := func(what, reason, message string) string {
		return text.Escape(text.Clip(strings.TrimRight(what+": "+reason+": "+message, ": "), 400))
	}
	switch {
	case pod.Metadata.DeletionTimestamp != "":
		return State{Phase: Ending, Reason: "its pod was deleted"}
	case status.Phase == "Failed" || status.Phase == "Succeeded":
		reason := status.Reason
		for _, container := range status.ContainerStatuses {
			reason = cmp.Or(reason, container.State.Terminated.Reason)
		}
		return State{Phase: Ended, Reason: clause("its pod has ended", reason, status.Message)}
	case status.Phase != "Pending" && status.Phase != "":
		return State{Phase: Running} // of a node that is lost, only an exec can tell
	}
	for _, container := range append(status.InitContainerStatuses, status.ContainerStatuses...) {
		waiting := container.State.Waiting
		if strings.Contains(waiting.Reason, "Image") {
			return State{Pending, clause("its pod cannot pull its image", waiting.Reason, waiting.Message), true}
		}
		if strings.HasSuffix(waiting.Reason, "Error") {
			return State{Pending, clause("its pod cannot start", waiting.Reason, waiting.Message), true}
		}
	}
	for _, condition := range status.Conditions {
		if condition.Type == "PodScheduled" && condition.Status == "False" {
			return State{Pending, clause("its pod is pending", condition.Reason, condition.Message), true}
		}
	}
	return State{Phase: Pending, Reason: "its pod is starting"}
}

// BringUp takes the next step from a state towards a running pod, and returns the state after that step.
func (p Pod) BringUp(ctx context.Context, state State) (State, error) {
	switch state.Phase {
	case Absent:
		err := p.create(ctx)
		if refused, ok := errors.AsType[refusal](err); ok {
			_, cause, _ := strings.Cut(string(refused), "is forbidden: ")
			return State{Absent, "its pod is refused: " + cmp.Or(cause, string(refused)), true}, nil
		}
		return State{Phase: Pending, Reason: "its pod is starting"}, err
	case Ended:
		return State{Phase: Ending, Reason: state.Reason}, p.Delete(ctx, false)
	}
	return state, nil
}

func (p Pod) create(ctx context.Context) error {
	manifests, err := p.manifests()
	for _, manifest := range manifests {
		if err == nil {
			_, err = run(ctx, p.machine, manifest, "create", "--filename=-")
		}
		if err != nil && strings.Contains(err.Error(), "(AlreadyExists)") {
			err = nil
		}
	}
	return err
}

// Delete asks the cluster to delete the pod, and perhaps its claim. It does not wait for that.
func (p Pod) Delete(ctx context.Context, withClaim bool) error {
	kinds := "pod"
	if withClaim {
		kinds += ",persistentvolumeclaim"
	}
	_, err := run(ctx, p.machine, nil, "delete", kinds, p.Name, "--ignore-not-found", "--wait=false")
	return err
}

// DeletePodsOf asks the cluster to delete the pods of the repository with the given ID. Their claims stay.
func DeletePodsOf(ctx context.Context, m settings.Machine, repoID string) error {
	_, err := run(ctx, m, nil, "delete", "pod", "--selector="+repoLabel+"="+asName(repoID, 63), "--wait=false")
	return err
}

// An Object is a pod or a claim.
type Object struct{ Kind, Name string }

// Objects lists the pods and claims that were made for a state folder, and are not being deleted.
func Objects(ctx context.Context, m settings.Machine, home string) (objects []Object, err error) {
	out, err := run(ctx, m, nil, "get", "pod,persistentvolumeclaim", "--selector="+ownerLabel+"="+ownerOf(home), "--output=json")
	if err != nil {
		return nil, err
	}
	var list struct {
		Items []struct {
			Kind     string
			Metadata struct{ Name, DeletionTimestamp string }
		}
	}
	err = json.Unmarshal(out, &list)
	for _, item := range list.Items {
		if item.Metadata.DeletionTimestamp == "" {
			objects = append(objects, Object{strings.ToLower(item.Kind), item.Metadata.Name})
		}
	}
	return objects, err
}

// DeleteCommand returns the command line that deletes an object.
func DeleteCommand(m settings.Machine, o Object) []string {
	return commandLine(m, "delete", o.Kind, o.Name)
}
