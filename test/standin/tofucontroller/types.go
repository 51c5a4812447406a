package tofucontroller

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	finalizer   = "finalizers.tf.contrib.fluxcd.io"
	requestedAt = "reconcile.fluxcd.io/requestedAt"
)

// unimplemented are the spec fields that would change what the real controller does, and that the stand-in refuses.
var unimplemented = []string{
	"backendConfigsFrom", "cliConfigSecretRef", "cloud", "dependsOn", "destroy", "force", "healthChecks",
	"readInputsFromSecrets", "remediation", "tfVarsFiles", "values",
}

// A terraform is what the stand-in reads of a Terraform object.
type terraform struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              spec   `json:"spec"`
	Status            status `json:"status"`
}

type spec struct {
	SourceRef struct {
		Kind      string `json:"kind"`
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	} `json:"sourceRef"`
	Path                       string           `json:"path"`
	Interval                   metav1.Duration  `json:"interval"`
	RetryInterval              *metav1.Duration `json:"retryInterval"`
	Suspend                    bool             `json:"suspend"`
	ApprovePlan                string           `json:"approvePlan"`
	PlanOnly                   bool             `json:"planOnly"`
	DisableDriftDetection      bool             `json:"disableDriftDetection"`
	DestroyResourcesOnDeletion bool             `json:"destroyResourcesOnDeletion"`
	StoreReadablePlan          string           `json:"storeReadablePlan"`
	ServiceAccountName         string           `json:"serviceAccountName"`
	Workspace                  string           `json:"workspace"`
	Targets                    []string         `json:"targets"`
	BackendConfig              *backendConfig   `json:"backendConfig"`
	Webhooks                   []struct {
		Stage       string `json:"stage"`
		Enabled     *bool  `json:"enabled"`
		PayloadType string `json:"payloadType"`
	} `json:"webhooks"`
	TFState struct {
		ForceUnlock    string `json:"forceUnlock"`
		LockIdentifier string `json:"lockIdentifier"`
	} `json:"tfstate"`
	Vars []struct {
		Name  string          `json:"name"`
		Value json.RawMessage `json:"value"`
	} `json:"vars"`
	VarsFrom []struct {
		Kind     string   `json:"kind"`
		Name     string   `json:"name"`
		VarsKeys []string `json:"varsKeys"`
		Optional bool     `json:"optional"`
	} `json:"varsFrom"`
	FileMappings []struct {
		SecretRef corev1.SecretKeySelector `json:"secretRef"`
		Location  string                   `json:"location"`
		Path      string                   `json:"path"`
	} `json:"fileMappings"`
	RunnerPodTemplate struct {
		Spec struct {
			Env     []corev1.EnvVar        `json:"env"`
			EnvFrom []corev1.EnvFromSource `json:"envFrom"`
		} `json:"spec"`
	} `json:"runnerPodTemplate"`
	WriteOutputsToSecret *struct {
		Name        string            `json:"name"`
		Outputs     []string          `json:"outputs"`
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	} `json:"writeOutputsToSecret"`
}

type backendConfig struct {
	SecretSuffix        string            `json:"secretSuffix"`
	InClusterConfig     bool              `json:"inClusterConfig"`
	ConfigPath          string            `json:"configPath"`
	Labels              map[string]string `json:"labels"`
	CustomConfiguration string            `json:"customConfiguration"`
	Disable             bool              `json:"disable"`
}

type status struct {
	Conditions                []metav1.Condition `json:"conditions,omitempty"`
	ObservedGeneration        int64              `json:"observedGeneration"`
	LastHandledReconcileAt    string             `json:"lastHandledReconcileAt,omitempty"`
	LastAttemptedRevision     string             `json:"lastAttemptedRevision,omitempty"`
	LastPlannedRevision       string             `json:"lastPlannedRevision,omitempty"`
	LastAppliedRevision       string             `json:"lastAppliedRevision,omitempty"`
	LastPlannedGeneration     int64              `json:"lastPlannedGeneration,omitempty"`
	LastPlanAt                *metav1.Time       `json:"lastPlanAt,omitempty"`
	LastDriftDetectedAt       *metav1.Time       `json:"lastDriftDetectedAt,omitempty"`
	LastSuccessfulReconcileAt *metav1.Time       `json:"lastSuccessfulReconcileAt,omitempty"`
	ReconciliationFailures    int64              `json:"reconciliationFailures,omitempty"`
	AvailableOutputs          []string           `json:"availableOutputs,omitempty"`
	Plan                      struct {
		Pending     string `json:"pending,omitempty"`
		LastApplied string `json:"lastApplied,omitempty"`
	} `json:"plan,omitzero"`
	Lock struct {
		Pending     string `json:"pending,omitempty"`
		LastApplied string `json:"lastApplied,omitempty"`
	} `json:"lock,omitzero"`
}

func (t *terraform) deleting() bool { return t.DeletionTimestamp != nil }
func (t *terraform) auto() bool     { return t.Spec.ApprovePlan == "auto" }

// approved reports whether there is a pending plan that the spec lets through.
func (t *terraform) approved() bool {
	pending, approval := t.Status.Plan.Pending, t.Spec.ApprovePlan
	return pending != "" && approval != "" && !t.Spec.PlanOnly && (t.auto() || strings.HasPrefix(pending, approval))
}

func (t *terraform) retryInterval() time.Duration {
	if t.Spec.RetryInterval == nil {
		return 15 * time.Second
	}
	return t.Spec.RetryInterval.Duration
}

// planID names a plan after the source revision alone, so every plan at that revision has the same name.
func planID(revision string) string {
	ref, digest, ok := strings.Cut(revision, "@")
	if !ok {
		return fmt.Sprintf("plan-%.10s", revision)
	}
	_, hex, _ := strings.Cut(digest, ":")
	return fmt.Sprintf("plan-%s-%.10s", ref, hex)
}
