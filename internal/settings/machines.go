package settings

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// A Machine is somewhere that workers can run. Either SSH or Kubernetes is set, except for the machine "local".
type Machine struct {
	Name   string
	Slots  int    // the most workers at once; 0 for no limit
	Binary string // the wavedeck to send there, if not this one

	SSH string

	Kubernetes string // a context of kubectl
	Namespace  string
	Image      string
	Pod        string // the path of a template
	Storage    string

	at Position // of its first key
}

// IsCluster reports whether each worker gets a pod.
func (m Machine) IsCluster() bool { return m.Kubernetes != "" }

// Address says where the machine is.
func (m Machine) Address() string {
	if m.IsCluster() {
		return strings.TrimSuffix(m.Kubernetes+"/"+m.Namespace, "/")
	}
	return m.SSH
}

// SameAs reports whether both lead to the same place in the same way.
func (m Machine) SameAs(other Machine) bool {
	m.at, m.Slots = other.at, other.Slots
	return m == other
}

// MachineNames lists the machines of the settings in order, "local" too if they name it.
func (s Settings) MachineNames() []string { return slices.Sorted(maps.Keys(s.Machines)) }

// Machine returns the named machine, or an error that says how to define it.
func (s Settings) Machine(name string) (Machine, error) {
	m, isDefined := s.Machines[name]
	if isDefined || name == worker.LocalMachine {
		m.Name = name
		return m, nil
	}
	known := slices.Compact(append([]string{worker.AnyMachine, worker.LocalMachine}, s.MachineNames()...))
	return m, apperr.Errorf("%s", text.Unknown("machine", name, known)).WithHint("define it under [machines.NAME] in %s", UserFile())
}

func (s *Settings) setMachine(file string, e entry) error {
	name := strings.ToLower(e.path[1])
	switch isName := regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,31}$`).MatchString(name); {
	case IsProjectFile(file):
		return fmt.Errorf("only your own settings can define a machine; move it to %s", UserFile())
	case !isName || name == worker.AnyMachine:
		return errors.New(`a machine's name is up to 32 letters, digits, "-" and "_", and is not "any"`)
	}
	key, err := findName("key", e.path[2], "ssh", "slots", "binary", "kubernetes", "namespace", "image", "pod", "storage")
	if err != nil {
		return err
	}
	value, err := e.oneValue()
	if err != nil {
		return err
	}
	m, isKnown := s.Machines[name]
	if !isKnown {
		m = Machine{Name: name, at: Position{file, e.line}}
	}
	switch {
	case key == "slots":
		if m.Slots, err = strconv.Atoi(value); err != nil || m.Slots < 1 {
			return errors.New("takes a number from 1")
		}
	case name == worker.LocalMachine:
		return errors.New("the local machine has only slots")
	case key == "binary":
		m.Binary, err = e.onePath(filepath.Dir(file))
	case key == "pod":
		m.Pod, err = e.onePath(filepath.Dir(file))
	case value == "" || strings.HasPrefix(value, "-") || (key != "kubernetes" && strings.ContainsAny(value, " \t\r\n")):
		return errors.New("takes one word; ssh's options go in ~/.ssh/config")
	default:
		fields := map[string]*string{"ssh": &m.SSH, "kubernetes": &m.Kubernetes, "namespace": &m.Namespace, "image": &m.Image, "storage": &m.Storage}
		*fields[key] = value
	}
	s.Machines = withEntry(s.Machines, name, m)
	return err
}

// onePath is paths for an entry with one value.
func (e entry) onePath(from string) (string, error) {
	paths, err := e.paths(from)
	if err != nil {
		return "", err
	}
	return paths[0], nil
}

// checkMachines returns an error for each machine whose keys do not go together.
func (s *Settings) checkMachines() (errs []error) {
	for _, name := range s.MachineNames() {
		m, problem := s.Machines[name], ""
		switch {
		case name == worker.LocalMachine:
		case (m.SSH != "") == m.IsCluster():
			problem = "needs either ssh or kubernetes"
		case m.IsCluster() && m.Image+m.Pod == "":
			problem = "needs an image or a pod"
		case !m.IsCluster() && m.Namespace+m.Image+m.Pod+m.Storage != "":
			problem = "has ssh, so it takes only slots and binary besides"
		}
		if problem != "" {
			errs = append(errs, fmt.Errorf("%s:%d: machine %q %s", text.Escape(m.at.File), m.at.Line, name, problem))
		}
	}
	return errs
}
