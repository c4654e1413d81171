package kube

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/text"
)

// An object is part of a manifest. The user's template may hold any field of any version of Kubernetes.
type object = map[string]any

const (
	homeFolder = "/home/wavedeck"
	homeVolume = "wavedeck-home"
	// idleScript is the pod's first process. It reaps orphans as it waits, and ends at once when it is told to. If it
	// exited 0, a kubelet would call a pod that it has evicted "Completed", and drop the reason.
	idleScript = `trap 'exit 143' TERM; while :; do sleep 3600 & wait $!; done`
	// trialSeconds ends a trial pod that nobody deleted.
	trialSeconds = 300
)

// CheckTemplate returns an error if the machine's template cannot be made into a pod.
func CheckTemplate(m settings.Machine) error {
	_, err := Pod{machine: m}.manifests()
	return err
}

// manifests returns the claim, unless the pod is a trial, and then the pod.
func (p Pod) manifests() ([][]byte, error) {
	pod, err := p.podManifest()
	if err != nil {
		return nil, apperr.Errorf("the pod of machine %q, %s: %w", p.machine.Name, text.Escape(p.machine.Pod), err).WithKind(apperr.Machine)
	}
	encoded, err := json.Marshal(pod)
	if err != nil || p.IsTrial {
		return [][]byte{encoded}, err
	}
	claim, err := json.Marshal(object{
		"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": object{"name": p.Name, "labels": p.labels},
		"spec": object{
			"accessModes": []string{"ReadWriteOnce"},
			"resources":   object{"requests": object{"storage": cmp.Or(p.machine.Storage, "10Gi")}},
		},
	})
	return [][]byte{claim, encoded}, err
}

func (p Pod) podManifest() (object, error) {
	pod, err := readTemplate(p.machine.Pod)
	if err != nil {
		return nil, err
	}
	metadata, spec := child(pod, "metadata"), child(pod, "spec")
	pod["apiVersion"], pod["kind"], metadata["name"] = "v1", "Pod", p.Name
	delete(metadata, "namespace")
	for key, value := range p.labels {
		child(metadata, "labels")[key] = value
	}
	spec["restartPolicy"], spec["automountServiceAccountToken"] = "Never", false
	setDefaults(child(metadata, "annotations"), object{"karpenter.sh/do-not-disrupt": "true"})
	setDefaults(spec, object{"containers": []any{object{}}, "enableServiceLinks": false})
	if !asksForRoot(spec) { // a kubelet refuses the two together
		setDefaults(child(spec, "securityContext"), object{"runAsNonRoot": true})
	}
	setDefaults(child(spec, "securityContext"), object{
		"runAsUser": 1000, "fsGroup": 1000, "seccompProfile": object{"type": "RuntimeDefault"},
		"fsGroupChangePolicy": "OnRootMismatch", // or else each new pod changes the mode of every file on the claim
	})
	home := object{"name": homeVolume, "persistentVolumeClaim": object{"claimName": p.Name}}
	if p.IsTrial {
		home, spec["activeDeadlineSeconds"] = object{"name": homeVolume, "emptyDir": object{}}, trialSeconds
	}
	add(spec, "volumes", home)
	containers, _ := spec["containers"].([]any)
	if len(containers) == 0 {
		return nil, errors.New("spec.containers must be a list")
	}
	container, isObject := containers[0].(object)
	if !isObject {
		return nil, errors.New("each of spec.containers must have keys")
	}
	err = p.fillContainer(container)
	child(metadata, "annotations")["kubectl.kubernetes.io/default-container"] = container["name"]
	child(metadata, "annotations")[digestAnnotation] = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, spec)))
	return pod, err
}

// asksForRoot reports whether a pod's spec, or one of its containers, names user 0.
func asksForRoot(spec object) bool {
	containers, _ := spec["containers"].([]any)
	initContainers, _ := spec["initContainers"].([]any)
	return slices.ContainsFunc(slices.Concat([]any{spec}, containers, initContainers), func(part any) bool {
		fields, _ := part.(object)
		security, _ := fields["securityContext"].(object)
		return security["runAsUser"] == 0
	})
}

// digestAnnotation tells a pod that was made from other settings.
const digestAnnotation = "wavedeck/digest"

func digestOf(pod object) any { return child(child(pod, "metadata"), "annotations")[digestAnnotation] }

// fillContainer makes the first container the one in which the worker runs.
func (p Pod) fillContainer(container object) error {
	if p.machine.Image != "" {
		container["image"] = p.machine.Image
	}
	if container["image"] == nil {
		return errors.New("its first container has no image, nor has the machine")
	}
	container["command"] = []string{"sh", "-c", idleScript}
	delete(container, "args")
	setDefaults(container, object{"name": "worker"})
	setDefaults(child(container, "securityContext"), object{"allowPrivilegeEscalation": false, "capabilities": object{"drop": []string{"ALL"}}})
	if container["resources"] == nil { // a quota refuses a pod that asks for nothing
		container["resources"] = object{"requests": object{"cpu": "500m", "memory": "1Gi"}}
	}
	variables, _ := container["env"].([]any)
	if slices.ContainsFunc(variables, func(v any) bool { named, _ := v.(object); return named["name"] == "HOME" }) {
		return fmt.Errorf("it must not set HOME, which is the claim at %s", homeFolder)
	}
	add(container, "env", object{"name": "HOME", "value": homeFolder})
	add(container, "volumeMounts", object{"name": homeVolume, "mountPath": homeFolder})
	return nil
}

func readTemplate(path string) (object, error) {
	pod := object{}
	if path == "" {
		return pod, nil
	}
	doc, err := text.ReadFile(path, text.MaxDocument, "a pod's template")
	if err == nil {
		err = yaml.Unmarshal([]byte(doc), &pod)
	}
	if kind := pod["kind"]; err == nil && kind != nil && kind != "Pod" {
		err = fmt.Errorf("it is a %v, and not a Pod", kind)
	}
	return pod, err
}

// child returns the object under key, and makes one if there is none.
func child(parent object, key string) object {
	found, isObject := parent[key].(object)
	if !isObject {
		found = object{}
		parent[key] = found
	}
	return found
}

// setDefaults adds, at any depth, the fields that the object lacks. A field that is null is left to the cluster.
func setDefaults(into, defaults object) {
	for key, value := range defaults {
		given, isGiven := into[key]
		nested, isObject := value.(object)
		switch {
		case isGiven && given == nil:
			delete(into, key)
		case isObject:
			setDefaults(child(into, key), nested)
		case !isGiven:
			into[key] = value
		}
	}
}

func add(parent object, key string, item object) {
	items, _ := parent[key].([]any)
	parent[key] = append(items, item)
}
