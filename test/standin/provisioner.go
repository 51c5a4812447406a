package standin

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// StorageClass is the name of the Provisioner's class.
const StorageClass = "stand-in"

// A Provisioner stands in for a storage driver on a single node. Each volume is a folder
// that anyone may write to, made once its first pod is scheduled. No size is enforced.
type Provisioner struct {
	Client client.Client
	// Dir holds the folders. The node must see it at the same path.
	Dir string
	Log logr.Logger
}

// Install makes the cluster's default StorageClass.
func (p Provisioner) Install(ctx context.Context) error {
	return p.Client.Create(ctx, &storagev1.StorageClass{
		ObjectMeta:  metav1.ObjectMeta{Name: StorageClass, Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}},
		Provisioner: "purlin.dev/stand-in", VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer), AllowVolumeExpansion: new(true),
	})
}

// Run works until the context ends.
func (p Provisioner) Run(ctx context.Context) error {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		var claims corev1.PersistentVolumeClaimList
		err := p.Client.List(ctx, &claims)
		for _, c := range claims.Items {
			err = errors.Join(err, p.serve(ctx, &c))
		}
		if err != nil {
			p.Log.Error(err, "Cannot serve the claims")
		}
	}, 500*time.Millisecond)
	return nil
}

func (p Provisioner) serve(ctx context.Context, c *corev1.PersistentVolumeClaim) error {
	wanted := c.Spec.Resources.Requests
	switch {
	case c.Spec.StorageClassName == nil || *c.Spec.StorageClassName != StorageClass:
	case c.Spec.VolumeName == "" && c.Annotations["volume.kubernetes.io/selected-node"] != "":
		dir := filepath.Join(p.Dir, "pvc-"+string(c.UID))
		if err := errors.Join(os.MkdirAll(dir, 0o700), os.Chmod(dir, 0o777)); err != nil {
			return err
		}
		return client.IgnoreAlreadyExists(p.Client.Create(ctx, &corev1.PersistentVolume{
			ObjectMeta: metav1.ObjectMeta{Name: filepath.Base(dir)},
			Spec: corev1.PersistentVolumeSpec{
				StorageClassName: StorageClass, Capacity: wanted, AccessModes: c.Spec.AccessModes,
				ClaimRef:               &corev1.ObjectReference{Namespace: c.Namespace, Name: c.Name, UID: c.UID},
				PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: dir}},
			},
		}))
	case c.Status.Phase == corev1.ClaimBound && c.Status.Capacity.Storage().Cmp(*wanted.Storage()) < 0:
		c.Status.Capacity = wanted
		return p.Client.Status().Update(ctx, c)
	}
	return nil
}
