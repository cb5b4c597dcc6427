package cli

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/adapter"
	"wardcouncil.io/ward/internal/home/consent"
	"wardcouncil.io/ward/internal/home/lock"
)

const (
	initPreset = "code-review-gatekeeper"
	// choiceAnnotation marks a Model that `ward init` created, and holds the digest of its modelChoice.
	choiceAnnotation = "wardcouncil.io/init-choice"
)

// advisorResources holds the resources that decide what `ward init` changes. Without a running daemon it is empty, and api is nil.
type advisorResources struct {
	api      client.Client
	models   []v1alpha1.Model
	advisors []v1alpha1.Advisor
	council  v1alpha1.Council
}

func (r *initRun) setUpAdvisor(ctx context.Context) error {
	launch, _ := lock.ReadLaunch(r.dir) // setUpDaemon reports the error
	if isInCluster, _ := isClusterHost(r.dir); isInCluster || len(launch.Flags) > 0 {
		r.printDetail("The cluster provides the advisors. `ward allow` shares a workspace with it.")
		if r.options.provider != "" && r.options.provider != providerNone {
			return errors.New("--provider and --base-url do not apply to a cluster's host: declare the Model in the cluster")
		}
		return nil
	}
	if r.options.provider == providerNone {
		r.printDetail("Skipped.")
		return nil
	}
	current, err := r.readAdvisorResources(ctx)
	if err != nil && !r.isDryRun() {
		r.printDetail("Skipped, because Ward is not available.")
		return fmt.Errorf("set up an advisor: %w", err)
	}
	if r.options.provider == "" && r.reportAdvisors(current) {
		return nil
	}
	choice, err := r.selectModel(ctx)
	if choice == nil || err != nil {
		return err
	}
	modelName, changes, err := r.planModel(current, *choice)
	if err != nil {
		return err
	}
	var advisorChanges []plannedChange
	// The Model is created so that the user can add its prices, but no advisor is switched to it before that.
	conflict := current.checkPrices(modelName, choice.spec)
	if conflict == nil {
		advisorChanges, conflict = current.planAdvisor(modelName)
	}
	if isApplied, err := r.applyChanges(ctx, append(changes, advisorChanges...)...); !isApplied || conflict != nil {
		return cmp.Or(err, conflict)
	}
	if current, err = r.readAdvisorResources(ctx); err == nil {
		r.reportAdvisors(current)
	}
	return err
}

func (r *initRun) readAdvisorResources(ctx context.Context) (current advisorResources, err error) {
	api, err := r.newAPIClient()
	if err != nil {
		return current, err
	}
	current.api = client.NewNamespacedClient(api, getHomeNamespace())
	var models v1alpha1.ModelList
	var advisors v1alpha1.AdvisorList
	err = cmp.Or(current.api.List(ctx, &models), current.api.List(ctx, &advisors),
		client.IgnoreNotFound(current.api.Get(ctx, client.ObjectKey{Name: v1alpha1.CouncilName}, &current.council)))
	current.models, current.advisors = models.Items, advisors.Items
	return current, err
}

func isAdvisorActive(advisor v1alpha1.Advisor) bool {
	return !advisor.Spec.Suspend && advisor.Spec.Activation != v1alpha1.ActivationManual
}

func (s advisorResources) findModel(name string) (v1alpha1.Model, bool) {
	if index := slices.IndexFunc(s.models, func(m v1alpha1.Model) bool { return m.Name == name }); index >= 0 {
		return s.models[index], true
	}
	return v1alpha1.Model{}, false
}

// isReplaceable reports whether a reference to a Model is empty or names one that `ward init` created.
func (s advisorResources) isReplaceable(modelName string) bool {
	found, _ := s.findModel(modelName)
	return modelName == "" || found.Annotations[choiceAnnotation] != ""
}

// reportAdvisors prints the advisors that are set up, and reports whether there are any.
func (r *initRun) reportAdvisors(current advisorResources) (hasAdvisors bool) {
	hasHookAgent := slices.ContainsFunc(r.options.agents, func(agent string) bool { return !adapter.Get(agent).CanRelay })
	for _, advisor := range current.advisors {
		modelName := cmp.Or(advisor.Spec.Model, current.council.Spec.DefaultModel)
		found, _ := current.findModel(modelName)
		switch {
		case !isAdvisorActive(advisor) && advisor.Name != initPreset:
			continue
		case !isAdvisorActive(advisor):
			r.printDetail("%[1]s is suspended or runs in selected workspaces only. `ward add %[1]s` enables it everywhere.", initPreset)
		case hasHookAgent && (modelName == "" || found.Spec.Provider == v1alpha1.ProviderAgent):
			r.printDetail("Warning: %s uses the session's own model, so it reviews only DSH and pi. It needs another Model.", advisor.Name)
			continue
		default:
			r.printDetail("%s uses Model %s.", advisor.Name, cmp.Or(modelName, "(session)"))
		}
		hasAdvisors = true
	}
	if enabled := current.council.Spec.Enabled; enabled != nil && !*enabled {
		r.printDetail("Warning: no advisor runs until the Council's spec.enabled is true.")
	}
	return hasAdvisors
}

// planModel returns the name of the Model for choice, and the changes that it needs. It never modifies a Model: it
// reuses the one that it created for the same choice, with the user's later edits, or else creates one under a free name.
func (r *initRun) planModel(current advisorResources, choice modelChoice) (name string, changes []plannedChange, err error) {
	identity, err := json.Marshal([]string{choice.spec.Provider, choice.spec.API, choice.spec.BaseURL, choice.spec.Model, choice.keyVariable})
	if err != nil {
		return "", nil, err
	}
	digest := fmt.Sprintf("%.8x", sha256.Sum256(identity))
	object := v1alpha1.Model{Spec: choice.spec}
	index := slices.IndexFunc(current.models, func(m v1alpha1.Model) bool { return m.Annotations[choiceAnnotation] == digest })
	if index >= 0 {
		object = current.models[index]
	}
	for suffix := 1; object.Name == ""; suffix++ {
		candidate := choice.provider
		if suffix > 1 {
			candidate = fmt.Sprintf("%s-%d", choice.provider, suffix)
		}
		if _, exists := current.findModel(candidate); !exists {
			object.Name = candidate
		}
	}

	if v1alpha1.IsCLIProvider(choice.provider) {
		grants, err := consent.Read(r.dir)
		if err != nil {
			return "", nil, err
		} else if !grants.AllowsProvider(choice.provider) {
			changes = append(changes, plannedChange{"Allow " + describeProviderGrant(choice.provider) + "; check that your plan's terms permit it", func(context.Context) error {
				return allowProvider(r.app, choice.provider)
			}})
		}
	}
	key, err := choice.readKey()
	if err != nil {
		return "", nil, err
	}
	// The digest covers the endpoint, so a Model of another endpoint never reads this key.
	keyPath := r.dir.Path("keys", choice.provider+"-"+digest)
	if stored, _ := os.ReadFile(keyPath); key != "" && string(stored) != key {
		changes = append(changes, plannedChange{fmt.Sprintf("Copy the key in $%s to %s (mode 0600)", choice.keyVariable, keyPath), func(context.Context) error {
			return errors.Join(os.MkdirAll(filepath.Dir(keyPath), 0o700), renameio.WriteFile(keyPath, []byte(key), 0o600))
		}})
	}
	if index < 0 {
		if object.Annotations = map[string]string{choiceAnnotation: digest}; key != "" {
			object.Spec.APIKey = &v1alpha1.KeySource{File: keyPath}
		}
		changes = append(changes, plannedChange{fmt.Sprintf("Create Model %s: %s", object.Name, choice.describe()), func(ctx context.Context) error {
			return current.api.Create(ctx, &object)
		}})
	}
	return object.Name, changes, nil
}

// checkPrices fails if the Council's cost limit would stall the Model modelName. newSpec applies if it does not exist yet.
func (s advisorResources) checkPrices(modelName string, newSpec v1alpha1.ModelSpec) error {
	spec := newSpec
	if existing, exists := s.findModel(modelName); exists {
		spec = existing.Spec
	}
	if err := s.council.Spec.Budget.CheckPrices(spec); err != nil {
		return fmt.Errorf("no advisor was switched to Model %[1]s: %[2]w\nedit the output of `ward get model %[1]s -o yaml`, `ward apply` it, and run this command again", modelName, err)
	}
	return nil
}

// planAdvisor returns the changes after which initPreset uses modelName, or an error if they would override the user's choice.
func (s advisorResources) planAdvisor(modelName string) (changes []plannedChange, err error) {
	advisor := (&addOptions{preset: initPreset, name: initPreset}).buildAdvisor()
	index := slices.IndexFunc(s.advisors, func(a v1alpha1.Advisor) bool { return a.Name == initPreset })
	if index >= 0 {
		advisor = &s.advisors[index]
	}
	defaultModel := s.council.Spec.DefaultModel
	effectiveModel := cmp.Or(advisor.Spec.Model, defaultModel)
	// A first default would move the user's other advisors from DSH's model to a new provider.
	hasSessionModelAdvisor := defaultModel == "" && slices.ContainsFunc(s.advisors, func(a v1alpha1.Advisor) bool {
		return a.Name != initPreset && a.Spec.Model == "" && isAdvisorActive(a)
	})
	switch {
	case effectiveModel == modelName:
	case index >= 0 && !s.isReplaceable(effectiveModel):
		return nil, fmt.Errorf("%[1]s keeps your Model %[2]s: `ward add %[1]s --model %[3]s` switches it", initPreset, effectiveModel, modelName)
	case advisor.Spec.Model == "" && s.isReplaceable(defaultModel) && !hasSessionModelAdvisor:
		changes = append(changes, plannedChange{fmt.Sprintf("Make %s the default Model of advisors", modelName), func(ctx context.Context) error {
			council := &v1alpha1.Council{Spec: v1alpha1.CouncilSpec{DefaultModel: modelName}}
			if council.Name = v1alpha1.CouncilName; s.council.UID == "" {
				return s.api.Create(ctx, council)
			}
			return s.patchSpec(ctx, council, "defaultModel", modelName)
		}})
	case index >= 0:
		changes = append(changes, plannedChange{fmt.Sprintf("Switch Advisor %s to Model %s", initPreset, modelName), func(ctx context.Context) error {
			return s.patchSpec(ctx, advisor, "model", modelName)
		}})
	default:
		advisor.Spec.Model = modelName
	}
	if index < 0 {
		changes = append(changes, plannedChange{"Create Advisor " + initPreset, func(ctx context.Context) error { return s.api.Create(ctx, advisor) }})
	}
	return changes, nil
}

// patchSpec sets one field of object's spec.
func (s advisorResources) patchSpec(ctx context.Context, object client.Object, field, value string) error {
	patch, err := json.Marshal(map[string]map[string]string{"spec": {field: value}})
	if err != nil {
		return err
	}
	return s.api.Patch(ctx, object, client.RawPatch(types.MergePatchType, patch))
}
