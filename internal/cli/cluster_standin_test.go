package cli_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
)

// standInKinds are those that the stand-in serves. A * marks one that has no namespace.
var standInKinds = map[string][]string{
	"v1":                               {"*Namespace", "Secret", "ConfigMap", "Service", "ServiceAccount", "Pod", "Event", "PersistentVolumeClaim"},
	"apps/v1":                          {"Deployment", "StatefulSet"},
	"batch/v1":                         {"Job", "CronJob"},
	"autoscaling/v2":                   {"HorizontalPodAutoscaler"},
	"policy/v1":                        {"PodDisruptionBudget"},
	"networking.k8s.io/v1":             {"Ingress", "NetworkPolicy"},
	"authorization.k8s.io/v1":          {"*SubjectAccessReview", "*SelfSubjectAccessReview"},
	"admissionregistration.k8s.io/v1":  {"*ValidatingAdmissionPolicy", "*ValidatingAdmissionPolicyBinding"},
	"apiextensions.crossplane.io/v1":   {"*Composition", "*CompositionRevision"},
	"pkg.crossplane.io/v1":             {"*Function", "*FunctionRevision"},
	"protection.crossplane.io/v1beta1": {"Usage"},
	"infra.contrib.fluxcd.io/v1alpha2": {"Terraform"},
	"source.toolkit.fluxcd.io/v1":      {"OCIRepository", "GitRepository"},
	"source.toolkit.fluxcd.io/v1beta2": {"OCIRepository"},
	"kustomize.toolkit.fluxcd.io/v1":   {"Kustomization"},
	"offloading.liqo.io/v1beta1":       {"NamespaceOffloading"},
	claim.APIVersion:                   {claim.Kind},
}

// An apiStandIn stands in for an API server, so that the commands run with only
// Go. No controller acts on its objects. test/fleet runs them against real ones.
type apiStandIn struct {
	mu          sync.Mutex
	objects     []resource.Object
	version     int
	uninstalled []string
	// kubernetes is the version that it reports, if not a recent one.
	kubernetes string
	// denied holds "WHO VERB RESOURCE", where WHO is a user's name, or "me".
	denied []string
	// after holds what happens once a claim has had a request, by verb: one for each request.
	after map[string][]func()
	// manager is the field manager of the last patch.
	manager string
}

func pluralOf(kind string) string {
	r, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: kind})
	return r.Resource
}

func (s *apiStandIn) index(res, namespace, name string) int {
	return slices.IndexFunc(s.objects, func(o resource.Object) bool {
		return pluralOf(o.Ref().Kind) == res && o.Ref().Name == name && (namespace == "" || o.Text("metadata", "namespace") == namespace)
	})
}

// put adds an object, or merges it into the one that is there. With gone: true, it removes that.
func (s *apiStandIn) put(o resource.Object) {
	if i := s.index(pluralOf(o.Ref().Kind), o.Text("metadata", "namespace"), o.Ref().Name); i >= 0 {
		mergePatch(s.objects[i], o)
		o = s.objects[i]
	} else {
		s.objects = append(s.objects, o)
	}
	s.version++
	o.Set(strconv.Itoa(s.version), "metadata", "resourceVersion")
	s.objects = slices.DeleteFunc(s.objects, func(o resource.Object) bool { return o["gone"] == true })
}

func mergePatch(into, patch map[string]any) {
	for k, v := range patch {
		from, isMap := v.(map[string]any)
		to, exists := into[k].(map[string]any)
		switch {
		case v == nil:
			delete(into, k)
		case isMap && exists:
			mergePatch(to, from)
		default:
			into[k] = v
		}
	}
}

func gzipped(text string) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return b.Bytes()
}

func (s *apiStandIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	switch reply := s.answer(r).(type) {
	case string:
		_, _ = io.WriteString(w, reply)
	case *apierrors.StatusError:
		status := reply.Status()
		status.Kind, status.APIVersion = "Status", "v1"
		w.WriteHeader(int(status.Code))
		_ = json.NewEncoder(w).Encode(status)
	default:
		_ = json.NewEncoder(w).Encode(reply)
	}
}

func (s *apiStandIn) answer(r *http.Request) any {
	switch r.URL.Path {
	case "/version":
		return version.Info{GitVersion: cmp.Or(s.kubernetes, "v1.34.3")}
	case "/api":
		return metav1.APIVersions{Versions: []string{"v1"}}
	case "/apis":
		var list metav1.APIGroupList
		groups := map[string][]metav1.GroupVersionForDiscovery{}
		for apiVersion := range standInKinds {
			if group, version, ok := strings.Cut(apiVersion, "/"); ok {
				groups[group] = append(groups[group], metav1.GroupVersionForDiscovery{GroupVersion: apiVersion, Version: version})
			}
		}
		for group, versions := range groups {
			list.Groups = append(list.Groups, metav1.APIGroup{Name: group, Versions: versions})
		}
		return list
	}
	parts := strings.Split(r.URL.Path, "/")[2:]
	apiVersion, parts := parts[0], parts[1:]
	if apiVersion != "v1" {
		apiVersion, parts = apiVersion+"/"+parts[0], parts[1:]
	}
	served := metav1.APIResourceList{GroupVersion: apiVersion}
	for _, k := range standInKinds[apiVersion] {
		if kind, global := strings.CutPrefix(k, "*"); !slices.Contains(s.uninstalled, kind) && !slices.Contains(s.uninstalled, apiVersion) {
			served.APIResources = append(served.APIResources, metav1.APIResource{Name: pluralOf(kind), Kind: kind, Namespaced: !global})
		}
	}
	if len(parts) == 0 {
		return served
	}
	var namespace string
	if len(parts) > 2 && parts[0] == "namespaces" {
		namespace, parts = parts[1], parts[2:]
	}
	verb := strings.ToLower(r.Method)
	if len(parts) == 1 && r.Method == http.MethodGet {
		verb = "list"
	}
	if slices.Contains(s.denied, "me "+verb+" "+parts[0]) {
		return apierrors.NewForbidden(schema.GroupResource{Resource: parts[0]}, "", fmt.Errorf("you cannot %s them", verb))
	}
	switch verb {
	case "post":
		return s.create(r, parts[0])
	case "list":
		kind := served.APIResources[slices.IndexFunc(served.APIResources, func(a metav1.APIResource) bool { return a.Name == parts[0] })].Kind
		return map[string]any{"apiVersion": apiVersion, "kind": kind + "List", "items": s.list(r, kind, namespace)}
	}
	return s.one(r, verb, namespace, parts)
}

func (s *apiStandIn) list(r *http.Request, kind, namespace string) []resource.Object {
	byLabel, _ := labels.Parse(r.URL.Query().Get("labelSelector"))
	byField, _ := fields.ParseSelector(r.URL.Query().Get("fieldSelector"))
	return slices.DeleteFunc(slices.Clone(s.objects), func(o resource.Object) bool {
		has := labels.Set{}
		for k := range o.Map("metadata", "labels") {
			has[k] = o.Label(k)
		}
		differs := func(f fields.Requirement) bool { return o.Text(strings.Split(f.Field, ".")...) != f.Value }
		return o.Ref().Kind != kind || namespace != "" && o.Text("metadata", "namespace") != namespace ||
			!byLabel.Matches(has) || slices.ContainsFunc(byField.Requirements(), differs)
	})
}

func (s *apiStandIn) one(r *http.Request, verb, namespace string, parts []string) any {
	res := schema.GroupResource{Resource: parts[0]}
	i := s.index(parts[0], namespace, parts[1])
	if i < 0 {
		return apierrors.NewNotFound(res, parts[1])
	}
	o := s.objects[i]
	if len(parts) > 2 {
		return o.Annotation("log-" + r.URL.Query().Get("container") + "-previous-" + r.URL.Query().Get("previous"))
	}
	if verb == "delete" {
		s.objects = slices.Delete(s.objects, i, i+1)
	}
	if verb == "patch" {
		var patch resource.Object
		if err := json.NewDecoder(r.Body).Decode(&patch); err != nil {
			return apierrors.NewBadRequest(err.Error())
		}
		if v := patch.Text("metadata", "resourceVersion"); v != "" && v != o.Text("metadata", "resourceVersion") {
			return apierrors.NewConflict(res, parts[1], io.EOF)
		}
		mergePatch(o, patch)
		s.put(o)
		s.manager = r.URL.Query().Get("fieldManager")
	}
	reply, _ := json.Marshal(o)
	if next := s.after[verb]; len(next) > 0 && parts[0] == claim.Plural {
		s.after[verb] = next[1:]
		next[0]()
	}
	return json.RawMessage(reply)
}

func (s *apiStandIn) create(r *http.Request, res string) any {
	var o resource.Object
	if err := json.NewDecoder(r.Body).Decode(&o); err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	if strings.HasSuffix(res, "reviews") {
		return s.review(o)
	}
	if s.index(res, o.Text("metadata", "namespace"), o.Ref().Name) >= 0 {
		return apierrors.NewAlreadyExists(schema.GroupResource{Resource: res}, o.Ref().Name)
	}
	s.put(o)
	return o
}

func (s *apiStandIn) review(o resource.Object) any {
	who, asked := o.Text("spec", "user"), o.Map("spec", "resourceAttributes")
	if who == "" {
		who = "me"
	}
	o.Set(!slices.Contains(s.denied, who+" "+asked.Text("verb")+" "+asked.Text("resource")), "status", "allowed")
	return o
}
