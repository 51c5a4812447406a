# The first process of the node. It is root only in a user namespace of its own, and ending it ends all that it started.
set -eu

mount -t proc proc /proc
for folder in /run /var/lib /var/log; do
	mount -t tmpfs tmpfs $folder
done
mount --make-rshared /
hostname node

# The plane makes the link once this namespace exists. There is no default route, so nothing can leave.
until ip link show plane >/dev/null 2>&1; do sleep 0.1; done
ip link set lo up
ip address add "$NODE_ADDRESS/24" dev plane
ip link set plane up
ip route add "$SERVICE_RANGE" dev plane
{{- if .AllClusters}}
for range in {{.AllClusters}}; do
	ip route add $range via {{.PlaneAddress}}
done
echo "nameserver {{.PlaneAddress}}" >/run/resolv.conf
mount --bind /run/resolv.conf /etc/resolv.conf
{{- end}}
echo 1 >/proc/sys/net/ipv4/ip_forward

# A program that ends takes the node with it, so that the plane notices.
trap 'exit 1' TERM
run() {
	"$@" >"logs/$1.log" 2>&1 || tail -n 5 "logs/$1.log"
	kill 1
}
cp cni.conflist /run/
run containerd --config containerd.toml &
until [ -S /run/containerd/containerd.sock ]; do sleep 0.1; done
run kubelet --config kubelet.yaml --kubeconfig kubeconfig --node-ip "$NODE_ADDRESS" &
run kube-proxy --kubeconfig kubeconfig --proxy-mode nftables {{if .AllClusters}}--cluster-cidr {{.PodRange}} {{end}}\
	--conntrack-max-per-core 0 --conntrack-tcp-timeout-established 0 --conntrack-tcp-timeout-close-wait 0 &
wait
