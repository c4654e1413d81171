# shellcheck shell=bash
# Runs in the guest of .ci/kubelet. It starts a cluster of one node, and has workers run in its pods.
set -euo pipefail
[ "$(</proc/sys/kernel/hostname)" = guest ] && [ "$PPID" = 1 ] || exit 2 # it would take over a real machine
export WAVEDECK_HOME=/state KUBECONFIG=/cluster/config GOGC=400
address=192.0.2.1 image=example.invalid/worker:1
mkdir -p /cluster/log /etc/cni/net.d ~/.config/wavedeck
trap '[ $? = 0 ] || { tail -n 15 /cluster/log/*; kubectl get events --all-namespaces; }' EXIT

step() { printf '\n== %s (at %d s)\n' "$1" $SECONDS; }
serve() { "$@" >"/cluster/log/$1" 2>&1 & }
await() {
	local deadline=$((SECONDS + 600))
	until "$@" >/dev/null 2>&1; do
		((SECONDS < deadline)) || { echo "gave up on: $*" && return 1; }
		sleep 3
	done
}
expect() { [ "$1" = "$2" ] || { echo "got '$1', and not '$2'" && return 1; }; }

step "start the cluster"
mount -t cgroup2 cgroup /sys/fs/cgroup
mount --make-rshared /
modprobe -a overlay veth bridge
ip link set lo up
ip address add $address/32 dev lo
cd /cluster
openssl ecparam -name prime256v1 -genkey -noout -out key
openssl req -x509 -key key -subj /CN=cluster -days 2 -addext "subjectAltName=IP:$address" -out cert
token=$(openssl rand -hex 16)
echo "$token,admin,1,system:masters" >tokens
cat >config <<END
current-context: c
clusters: [{name: c, cluster: {server: "https://$address:6443", certificate-authority: /cluster/cert}}]
users: [{name: c, user: {token: "$token"}}]
contexts: [{name: c, context: {cluster: c, user: c, namespace: work}}]
END
cat >containerd.toml <<END
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "$image"
cni.bin_dir = "/usr/lib/cni"
END
cat >/etc/cni/net.d/pods.conf <<END
{"cniVersion": "0.4.0", "name": "pods", "type": "bridge", "ipam": {"type": "host-local", "subnet": "203.0.113.0/24"}}
END
cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
makeIPTablesUtilChains: false
resolvConf: ""
volumeStatsAggPeriod: -1s
END
serve containerd --config containerd.toml
serve etcd --data-dir /run/etcd
serve kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address $address --token-auth-file tokens \
	--tls-cert-file cert --tls-private-key-file key --service-cluster-ip-range 198.51.100.0/24 \
	--service-account-issuer c --service-account-key-file key --service-account-signing-key-file key \
	--kubelet-preferred-address-types InternalIP --watch-cache=false --enable-priority-and-fairness=false
await test -S /run/containerd/containerd.sock
ctr --namespace k8s.io images import /image.tar
await kubectl get --raw /readyz
serve kube-scheduler --kubeconfig config --leader-elect=false --secure-port 0
serve kube-controller-manager --kubeconfig config --leader-elect=false --secure-port 0 \
	--controllers serviceaccount,nodelifecycle,persistentvolume-binder,pvc-protection
serve kubelet --config kubelet.yaml --kubeconfig config --node-ip $address

# The volumes belong to root, so a pod can write to one only through its fsGroup.
for volume in a b; do
	mkdir -p /volumes/$volume
	cat <<-END
		---
		{apiVersion: v1, kind: PersistentVolume, metadata: {name: $volume}, spec: {
		  capacity: {storage: 10Gi}, accessModes: [ReadWriteOnce], local: {path: /volumes/$volume},
		  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: Exists}]}]}}}}
	END
done | kubectl create --validate=false --filename -
kubectl create namespace work
kubectl label namespace work pod-security.kubernetes.io/enforce=restricted
await kubectl get serviceaccount default
await kubectl wait --for condition=Ready node/guest
kubectl get nodes --output wide

cd ~/.config/wavedeck
echo 'spec: {containers: [{resources: {requests: {memory: 100Mi}, limits: {memory: 400Mi, ephemeral-storage: 20Mi}}}]}' >limited.yaml
echo 'spec: {securityContext: {runAsUser: 0}}' >root.yaml
cat >config.toml <<END
[machines]
limited = {kubernetes = "c", image = "$image", pod = "limited.yaml"}
root = {kubernetes = "c", image = "$image", pod = "root.yaml", namespace = "default"}
END
git config --global user.name Test
git config --global user.email test@example.invalid
git init -qb main /repo
cd /repo
# The agent does a little in each pod, commits none of it, and then gives the pod a reason to end.
cat >work <<'END'
touch pods
echo "user $(id -u)" >>pods
case $(wc -l <pods) in
1) sleep infinity ;;
2) head -c 40M /dev/zero >/tmp/large; sleep infinity ;;
3) tail /dev/zero ;;
4) wavedeck report --status done ;;
esac
END
git add work
git commit -qm Start
cat >/evicted.md <<END
---
machine: limited
agent: scripted
args: [--otherwise, "RUN: sh work"]
check: test -s pods && test -n "\$KUBERNETES_PORT"
attempts: 4
---
Outlive three pods.
END

step "a worker is drained, evicted by the kubelet, and killed at its memory limit"
wavedeck run /evicted.md --land --unattended --timeout 25m 2>&1 | tee /run/log &
await compgen -G '/volumes/*/.wavedeck/state/*/trees/evicted/pods'
pod=$(kubectl get pods --output 'jsonpath={.items[0].metadata.name}')
echo "{\"apiVersion\": \"policy/v1\", \"kind\": \"Eviction\", \"metadata\": {\"name\": \"$pod\"}}" |
	kubectl create --raw "/api/v1/namespaces/work/pods/$pod/eviction" --filename -
wait $!
expect "$(git show main:pods | uniq -c | xargs)" "4 user 1000"
for reason in "pod was deleted" Evicted OOMKilled; do
	expect "$(grep -om1 "$reason" /run/log)" "$reason"
done

step "prune leaves no pod and no claim"
wavedeck prune --apply
is_empty() { objects=$(kubectl get pods,persistentvolumeclaims --output name) && [ -z "$objects" ]; }
await is_empty

step "a template asks for root"
wavedeck dispatch --name root --machine root --check 'grep -qx 0 user' -- sh -c 'id -u >user; wavedeck report --status done'
wavedeck gate root --verify --timeout 10m
wavedeck land root

step "exec has a terminal"
mkfifo /run/keys
timeout 20 script -qec 'wavedeck exec root -- sh -c "test -t 0 && grep -x 0 user"' /dev/null <>/run/keys
