package e2e_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// withCluster runs a test beside a real control plane, whose namespace enforces the level "restricted". wavedeck has
// only the rights of the context "dev". The machines other than "cluster" have a fault, or a template.
func withCluster(t *testing.T, test func(f fleet)) {
	inRig(t, "kube", func() {
		var settings string
		for name, keys := range map[string]string{
			"cluster": "image = 'dev'", "noimage": "image = 'missing'", "large": "pod = 'large.yaml'", "templated": "pod = 'pod.yaml'",
		} {
			settings += fmt.Sprintf("[machines.%s]\nkubernetes = 'dev'\nnamespace = 'work'\n%s\n", name, keys)
		}
		f := newFleet(t, settings)
		f.File("config/wavedeck/large.yaml", "spec: {containers: [{image: dev, resources: {requests: {cpu: 64}}}]}")
		f.File("config/wavedeck/pod.yaml", "kind: Pod\nspec:\n  containers:\n  - name: own\n    image: dev\n    envFrom: [{secretRef: {name: login}}]\n")
		f.do("kubectl", "label", "namespace", "work", "pod-security.kubernetes.io/enforce=restricted")
		f.do("kubectl", "create", "secret", "generic", "login", "--from-literal=LOGIN=from-the-secret")
		test(f)
	})
}

// objects lists the kinds of the pods and claims in the cluster.
func (f fleet) objects() string {
	return f.do("kubectl", "get", "pod,pvc", "--output=jsonpath={.items[*].kind}")
}

func (f fleet) awaitObjects(want string) {
	f.T.Helper()
	f.eventually("the cluster to have only "+want, func() bool { return f.objects() == want })
}

func (f fleet) podOf(worker string) string {
	return f.do("kubectl", "get", "pod", "--selector=wavedeck/worker="+worker, "--output=jsonpath={.items[*].metadata.name}")
}

func TestMachinesInAClusterShareAWave(t *testing.T) {
	withCluster(t, func(f fleet) {
		f.answerAndLand("cluster", "templated", "local")
		f.awaitObjects("")

		f.agentOn("a", "templated", "RUN: echo $LOGIN >work; "+done, "--check=grep from-the-secret work", "--sandbox") // the pod is that
		f.gate(exitOK, "released", "a")
		pod := f.podOf("a")
		equal(f.world, "the token", f.do("kubectl", "get", "pod", pod, "--output=jsonpath={.spec.automountServiceAccountToken}"), "false")
		f.Expect(exitOK, "exec", "a", "--", "touch", "later")
		f.Expect(exitOK, "stop", "a")
		f.awaitObjects("PersistentVolumeClaim")
		f.contains(f.Expect(exitOK, "diff", "a", "--stat").Stdout, "work", "later")
		f.Expect(exitOK, "resume", "a", "RUN: "+done)
		f.gate(exitOK, "released", "a", "--verify")

		states, _ := os.ReadDir(f.Home)
		for _, state := range states { // as if the user had removed the worker by hand
			_ = os.Rename(f.Home+"/"+state.Name()+"/workers/4-a", f.Tmp+"/4-a")
		}
		f.contains(f.Run("doctor").Stdout, "machine cluster", "GB free", "no worker needs the pod "+pod,
			"delete persistentvolumeclaim "+pod, "cannot pull its image")
	})
}

func TestMachinesInAClusterSurviveEvictionAndACutWire(t *testing.T) {
	withCluster(t, func(f fleet) {
		f.agentOn("a", "cluster", "RUN: touch first; wavedeck report --status planned; sleep 600", "--check=test -f first -a -f second")
		f.gate(exitOK, "released", "a", "--until=planned")
		f.do("kubectl", "annotate", "pod", f.podOf("a"), "rig/fail=Evicted")
		f.contains(f.gate(exitRetry, "worker_gone", "a").Target.Detail, "Evicted")

		f.Expect(exitOK, "resume", "a", "RUN: touch second; sleep 600")
		f.eventually("the work", func() bool { return strings.Contains(f.Run("diff", "a").Stdout, "b/second") })
		f.do("wire", "cut", "cluster")
		f.becomes("a", "unreachable")
		f.do("wire", "restore", "cluster")
		f.becomes("a", "working")

		run := f.Start("run", "--land", "--unattended", "--timeout=3m")
		pod := f.podOf("a")
		eviction := f.File("eviction.json", `{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "`+pod+`"}}`)
		f.do("kubectl", "create", "--raw", "/api/v1/namespaces/work/pods/"+pod+"/eviction", "--filename", eviction)
		f.eventually("the third round", func() bool { w := f.show("a"); return w.Round == 3 && w.Delivery == "started" })
		f.Expect(exitOK, "send", "a", "RUN: "+done)
		run.Expect(exitOK)
		equal(f.world, "briefs", f.timesTold("a", "the goal of a"), 1)
		f.Expect(exitOK, "prune", "--apply")
		f.awaitObjects("")
	})
}

func TestMachinesInAClusterSayWhyAPodDoesNotRun(t *testing.T) {
	withCluster(t, func(f fleet) {
		waits := func(name, machine, why string) {
			f.Expect(exitPerson, agentArgsOn(name, machine, "RUN: "+blocked, "--wait=1ms")...)
			f.eventually(why, func() bool { return strings.Contains(f.show(name).Detail, why) })
			equal(f.world, "the state", f.show(name).State, "starting")
		}
		waits("a", "noimage", "cannot pull its image")
		waits("b", "large", "Insufficient cpu")
		f.do("kubectl", "create", "quota", "few", "--hard=pods=2")
		waits("c", "cluster", "exceeded quota")
		f.editSettings("'missing'", "'dev'")
		f.Expect(exitOK, "stop", "b", "--force")
		f.gate(exitPerson, "blocked", "a")
		f.gate(exitPerson, "blocked", "c")
		f.Expect(exitOK, "stop", "a", "c")
		f.Expect(exitOK, "prune", "--apply")
		f.awaitObjects("")
	})
}
