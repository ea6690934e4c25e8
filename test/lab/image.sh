#!/usr/bin/env bash
# Builds the guest's kernel and disk in the folder $1, with the kubeadm and kubelet of the folder $2.
set -euo pipefail
lab=$(cd "$(dirname "$0")" && pwd)
rig=$2
cd "$1"

recipe=$(cd "$lab" && find image.sh guest -type f | sort | xargs sha256sum && "$rig/kubeadm" version -o short)
[ "$recipe" != "$(cat recipe 2>/dev/null)" ] || exit 0
echo "Building the guest's image in $1."
rm -rf recipe root disk.img saved pki

packages=linux-image-cloud-amd64,tiny-initramfs,systemd,systemd-sysv,systemd-resolved,udev,dbus,kmod,e2fsprogs
packages+=,cloud-init,isc-dhcp-client,iproute2,curl,ca-certificates,openssh-server,sudo
packages+=,containerd,runc,containernetworking-plugins,iptables,conntrack
if [ "$packages" != "$(cat packages 2>/dev/null)" ]; then
  rm -rf packages debian
  mmdebstrap --variant=apt --include="$packages" bookworm debian
  echo "$packages" >packages
fi

rm -f ssh-key ssh-key.pub
ssh-keygen -q -t ed25519 -N '' -C lab -f ssh-key
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 3650 -subj /CN=lab -keyout web.key \
  -out web.crt -addext subjectAltName=DNS:dl.example.com,DNS:mirror.example.com 2>/dev/null

cp -a debian root
cp -r "$lab/guest/." root
cp "$rig/kubeadm" "$rig/kubelet" root/usr/bin
cat web.crt >>root/etc/ssl/certs/ca-certificates.crt
: >root/etc/machine-id
echo localhost >root/etc/hostname
ln -sf ../run/systemd/resolve/stub-resolv.conf root/etc/resolv.conf
rm -f root/etc/ssh/ssh_host_*
systemctl --quiet --root root enable kubelet lab-shell systemd-networkd
systemctl --quiet --root root mask apt-daily.timer apt-daily-upgrade.timer e2scrub_reap serial-getty@ttyS0 getty-static

cp root/boot/vmlinuz-* vmlinuz
# The kernel has NVMe built in, but QEMU cannot save a guest that uses it.
chroot root mktirfs -o /initrd -m no -M no --include-modules=virtio_pci,virtio_blk "$(ls root/lib/modules)"
mv root/initrd initrd
mke2fs -q -t ext4 -d root disk.img 2G
rm -rf root
echo "$recipe" >recipe
