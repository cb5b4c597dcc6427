package ui

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/hostapi"
)

const (
	fieldOwner       = client.FieldOwner("ward-ui")
	strictValidation = client.FieldValidation("Strict")
	// maxNameSuffix is the highest numeric suffix that is tried for a name that already exists.
	maxNameSuffix = 100
)

// conflictBackoff has enough steps for a busy Session, whose resource version changes with every status write.
var conflictBackoff = wait.Backoff{Steps: 12, Duration: 10 * time.Millisecond, Factor: 1.3, Jitter: 1}

// The kinds for which each write is allowed. Model is not editable, so the web UI cannot redirect a Model's API key.
var (
	creatableKinds = []string{kindAdvisor, "MemoryEngine", kindModel}
	editableKinds  = []string{kindAdvisor, "MemoryEngine", kindLesson, kindWorkspace, kindCouncil, kindSession}
	deletableKinds = []string{kindAdvisor, "MemoryEngine"}
)

func checkKindAllowed(kinds []string, verb, kind string) error {
	if slices.Contains(kinds, kind) {
		return nil
	}
	return newFailure(codeForbidden, "a page cannot %s a %s: use kubectl", verb, kind)
}

type createArgs struct {
	Ref
	Spec map[string]any `json:"spec"`
}

// createObject creates an object and returns its name, which has a numeric suffix if args.Name already exists.
func (b *Backend) createObject(ctx context.Context, args createArgs) (string, error) {
	if err := checkKindAllowed(creatableKinds, "create", args.Kind); err != nil {
		return "", err
	}
	if args.Kind == kindModel && args.Spec["provider"] != v1alpha1.ProviderAgent {
		return "", newFailure(codeForbidden, "a page can add only DSH's own models: use kubectl")
	}
	for ref, n := args.Ref, 2; ; n++ {
		if err := b.createFromSpec(ctx, ref, args.Spec); !apierrors.IsAlreadyExists(err) || n > maxNameSuffix {
			return ref.Name, err
		}
		ref.Name = fmt.Sprintf("%s-%d", args.Name, n)
	}
}

func (b *Backend) createFromSpec(ctx context.Context, ref Ref, spec map[string]any) error {
	obj := &unstructured.Unstructured{Object: buildManifest(ref, spec)}
	obj.SetNamespace(b.namespace)
	return b.api.Create(ctx, obj, fieldOwner, strictValidation)
}

// getObject returns the stored object, and its spec in the JSON form that the web UI uses.
func (b *Backend) getObject(ctx context.Context, ref Ref) (client.Object, map[string]any, error) {
	// Even a request that returns NotFound would disclose the name to the cluster.
	if b.remote && (ref.Kind == kindSession && !b.host.IsShared(ref.Name) || ref.Kind == kindWorkspace && !b.host.IsWorkspaceShared(ref.Name)) {
		return nil, nil, newFailure(codeForbidden, "this workspace is not shared with the cluster: see `ward allow`")
	}
	obj, err := newEmptyObject[client.Object](ref.Kind)
	if err != nil {
		return nil, nil, err
	}
	if err := b.api.Get(ctx, client.ObjectKey{Namespace: b.namespace, Name: ref.Name}, obj); err != nil {
		return nil, nil, err
	}
	text, err := json.Marshal(obj)
	if err != nil {
		return nil, nil, err
	}
	var fields struct{ Spec map[string]any }
	err = json.Unmarshal(text, &fields)
	return obj, fields.Spec, err
}

// deleteObject deletes an object. It succeeds if the object does not exist.
func (b *Backend) deleteObject(ctx context.Context, ref Ref) (bool, error) {
	if err := checkKindAllowed(deletableKinds, "delete", ref.Kind); err != nil {
		return false, err
	}
	obj, _, err := b.getObject(ctx, ref)
	if err == nil {
		err = b.api.Delete(ctx, obj)
	}
	return true, client.IgnoreNotFound(err)
}

func (b *Backend) declineFindings(_ context.Context, request hostapi.DeclineRequest) (bool, error) {
	return true, b.host.Decline(request)
}

// change modifies one field of a spec without overwriting a concurrent change.
type change struct {
	// Path is a dot-separated field path.
	Path string `json:"path"`
	// Value replaces the field if that still holds Was. Null stands for an absent field.
	Value any `json:"value"`
	Was   any `json:"was"`
	// Add and Remove modify a list instead, and preserve its other items.
	Add    []any `json:"add"`
	Remove []any `json:"remove"`
	// Token sets the field to a new unique value.
	Token bool `json:"token"`
}

type editArgs struct {
	Ref
	Changes []change `json:"changes"`
}

// editObject applies args.Changes atomically, with a patch of only their fields.
func (b *Backend) editObject(ctx context.Context, args editArgs) (bool, error) {
	if err := checkKindAllowed(editableKinds, "edit", args.Kind); err != nil {
		return false, err
	}
	return true, retry.RetryOnConflict(conflictBackoff, func() error {
		obj, spec, err := b.getObject(ctx, args.Ref)
		if args.Kind == kindCouncil && apierrors.IsNotFound(err) {
			if err = client.IgnoreAlreadyExists(b.createFromSpec(ctx, args.Ref, map[string]any{})); err == nil {
				obj, spec, err = b.getObject(ctx, args.Ref)
			}
		}
		if err != nil {
			return err
		}
		changed := map[string]any{}
		for _, c := range args.Changes {
			if err := c.addToPatch(changed, spec); err != nil {
				return err
			}
		}
		patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"resourceVersion": obj.GetResourceVersion()}, "spec": changed})
		if err != nil {
			return err
		}
		err = b.api.Patch(ctx, obj, client.RawPatch(types.MergePatchType, patch), fieldOwner, strictValidation)
		if apierrors.HasStatusCause(err, metav1.CauseTypeForbidden) {
			b.recordRefusedOverrides(args)
		}
		return err
	})
}

// recordRefusedOverrides reports the advisors that a refused edit would have paused or disabled.
func (b *Backend) recordRefusedOverrides(args editArgs) {
	for _, c := range args.Changes {
		var request hostapi.RefusedOverride
		switch {
		case args.Kind == kindSession && c.Path == "paused":
			request.Session = args.Name
		case args.Kind == kindWorkspace && c.Path == "disable":
			request.Workspace = args.Name
		default:
			continue
		}
		for _, name := range c.Add {
			request.Advisors = append(request.Advisors, fmt.Sprint(name))
		}
		if err := b.host.RecordRefusedOverride(request); err != nil {
			b.log.Error(err, "Cannot record a refused override")
		}
	}
}

func (c change) addToPatch(patch, spec map[string]any) error {
	if c.Path == "" {
		return errors.New(`change has an empty "path"`)
	}
	path := strings.Split(c.Path, ".")
	now, _, err := unstructured.NestedFieldNoCopy(spec, path...)
	if err != nil {
		return err
	}
	value := c.Value
	switch {
	case c.Token:
		value = time.Now().UTC().Format(time.RFC3339Nano)
	case c.Add != nil || c.Remove != nil:
		list, _ := now.([]any) // an absent list is an empty one
		value = c.applyToList(list)
	case !reflect.DeepEqual(now, c.Was) && !reflect.DeepEqual(now, c.Value):
		return newFailure(codeConflict, "%s is not what this page showed", c.Path)
	}
	if last := len(path) - 1; value == nil && last > 0 && path[last] == "tool" {
		path = path[:last] // an engine operation is invalid without its tool, so remove all of it
	}
	return unstructured.SetNestedField(patch, value, path...)
}

func (c change) applyToList(list []any) []any {
	result := []any{}
	for _, item := range slices.Concat(list, c.Add) {
		isEqual := func(other any) bool { return reflect.DeepEqual(item, other) }
		if !slices.ContainsFunc(c.Remove, isEqual) && !slices.ContainsFunc(result, isEqual) {
			result = append(result, item)
		}
	}
	return result
}
