package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// declared is an object that is read by its kind's declaration.
type declared struct {
	*builder
	*kinds.Pods
	// isUsers is set for a declaration that may itself be at fault.
	isUsers bool
	scope   kinds.Scope
	// err is the first expression that has failed. Each later one then gives its fallback.
	err error
}

func valueOf[T any](d *declared, scope kinds.Scope, e *kinds.Expression, fallback T) T {
	value, err := kinds.ValueOf(scope, e, fallback)
	if err != nil {
		d.err = cmp.Or(d.err, err)
		return *new(T)
	}
	return value
}

func (o *Object) scopeIn(objects *inventory.Inventory, namespace, name string) (kinds.Scope, error) {
	var claims []string
	for _, claim := range objects.VolumeClaims.Items {
		if claim.Namespace == namespace {
			claims = append(claims, claim.Name)
		}
	}
	named, err := jsonpatch.MergePatch(o.json, mustEncode(struct {
		Kind           string `json:"kind"`
		inventory.Meta `json:"metadata"`
	}{o.Kind, inventory.Meta{Name: name, Namespace: namespace}}))
	if err != nil {
		return kinds.Scope{}, err
	}
	return kinds.NewScope(named, claims, objects.StorageClasses.Len() > 0)
}

func readDeclared(b *builder, kind *kinds.Kind) error {
	if _, err := parse[jsontext.Value](b); err != nil {
		return err
	}
	scope, err := b.scopeIn(b.Objects, b.job.Object.Namespace, b.name)
	if err != nil {
		return err
	}
	d := &declared{builder: b, Pods: &kind.Pods, isUsers: !kind.IsShipped, scope: scope}
	b.isPodByPod = b.isPodByPod || d.IsQueuedByPod
	if d.VolcanoQueue != nil {
		b.takeVolcanoQueue(valueOf(d, scope, d.VolcanoQueue, ""), d.VolcanoNeeds)
	}
	d.applyConditions()
	for _, set := range d.Sets {
		if err := d.addSets(set); err != nil {
			return err
		}
	}
	if d.AreInTurn && len(b.job.PodSets) > 1 {
		for i := range b.job.PodSets {
			b.job.Phases = append(b.job.Phases, []int{i})
		}
	}
	d.addRollout()
	d.noteCounts()
	if b.file != "" {
		d.checkFields(kind)
	}
	if errors.Is(d.err, kinds.ErrTooCostly) {
		return d.err
	}
	if d.err != nil && b.job.Limits == nil {
		b.job.CannotCheck(reason.NotAsDeclared{Object: b.job.Object, Fault: d.err.Error()})
	}
	return nil
}

// noteCounts shows what a user's declaration has found, since a misspelt optional field only gives its fallback.
func (d *declared) noteCounts() {
	if !d.isUsers || len(d.Sets) == 0 || d.err != nil {
		return
	}
	var counts []string
	for _, set := range d.job.PodSets {
		counts = append(counts, wording.Counted(set.Count, "pod")+" for "+set.Name)
	}
	found := fmt.Sprintf("By your declaration, the %s makes %s.", d.job.Object, cmp.Or(wording.Few(counts), "no pods"))
	d.job.Note(fit.Always, reason.Remark{Finding: found})
}

func (d *declared) applyConditions() {
	holding := func(conditions []kinds.Condition) (causes []string) {
		for _, condition := range conditions {
			if valueOf(d, d.scope, condition.When, true) {
				causes = append(causes, condition.Because)
			}
		}
		return causes
	}
	for _, because := range holding(d.Refused) {
		d.refuse(because)
	}
	for _, because := range holding(d.Unverified) {
		d.job.CannotCheck(reason.PartlyRead{Object: d.job.Object, Because: because})
	}
	for _, because := range holding(d.Notes) {
		d.job.Note(fit.Always, reason.Remark{Finding: fmt.Sprintf("For the %s, %s.", d.job.Object, because)})
	}
}

func (d *declared) addSets(set kinds.PodSet) error {
	entries, err := d.scope.Entries(set.Each)
	d.err = cmp.Or(d.err, err)
	for _, entry := range entries {
		if !valueOf(d, entry.Scope, set.When, true) {
			continue
		}
		p := pods{name: strings.Trim(set.Name+"-"+strings.ToLower(entry.Name), "-"), varying: set.Varying}
		p.count = min(valueOf(d, entry.Scope, set.Count, int64(1)), fit.MaxPods+1)
		p.labels = valueOf[map[string]string](d, entry.Scope, set.Labels, nil)
		source := cmp.Or(set.Template, set.Spec)
		text, err := entry.Evaluate(source)
		if err != nil {
			d.err = cmp.Or(d.err, err)
			continue
		}
		p.at = pointerOf(source, set.Each, entry)
		if paths := set.Count.Paths(); len(paths) == 1 {
			p.countField = path.Base(paths[0])
		}
		if set.As != "" {
			err = d.addAs(set.As, p, text, entry.Name)
		} else {
			err = d.addTemplate(p, source, text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// pointerOf is where in the object an expression's value comes from, as far as its text shows that.
func pointerOf(e, each *kinds.Expression, entry kinds.Entry) string {
	paths := e.Paths()
	i := slices.IndexFunc(paths, func(path string) bool { return e.IsPath() || strings.HasSuffix(path, "/template") })
	item := "/spec"
	if entry.Step != "" && each.Paths() != nil {
		item = strings.TrimPrefix(each.Paths()[0], "self") + "/" + entry.Step
	}
	if i < 0 {
		return item
	}
	return strings.TrimPrefix(strings.Replace(paths[i], "item", item, 1), "self")
}

func (d *declared) addTemplate(p pods, source *kinds.Expression, text []byte) error {
	if err := d.decodeAt(p.at, text, &p.template); err != nil {
		return err
	}
	if d.isUsers && len(p.template.Spec.Containers) == 0 {
		d.err = cmp.Or(d.err, source.Fault("template must give a whole pod template, and this one has no spec.containers"))
		return nil
	}
	if d.file != "" {
		misspelt := unknownFields(inventory.NewDecoder(bytes.NewBuffer(text)), reflect.TypeFor[corev1.PodTemplateSpec]())
		d.job.Unchecked = append(d.job.Unchecked, d.placed(p.at, misspelt)...)
	}
	p.template = d.withVolcano(p.template)
	d.add(p)
	return nil
}

// inner is an object of another kind, with this one's metadata and the given spec. name may be empty.
func (o *Object) inner(title string, spec []byte, name string) (*Object, error) {
	kind, inner := o.registry.Titled(title), *o
	inner.APIVersion, inner.Kind, inner.yaml, inner.prior = kind.APIVersion, kind.Name, nil, nil
	inner.Metadata.Name = cmp.Or(name, o.Metadata.Name)
	without, err := jsonpatch.MergePatch(o.json, []byte(`{"spec": null, "status": null}`))
	if err == nil {
		inner.json, err = jsonpatch.MergePatch(without, fmt.Appendf(nil, `{"spec": %s}`, spec))
	}
	return &inner, err
}

// addAs has the pods of so many objects of another kind.
func (d *declared) addAs(title string, p pods, text []byte, name string) error {
	object, err := d.inner(title, text, name)
	if err != nil {
		return err
	}
	inner, first := *d.builder, len(d.job.PodSets)
	inner.Object, inner.name, inner.pods = object, cmp.Or(name, d.name), 0
	if err := inner.read(object.kind()); err != nil {
		return err
	}
	d.pods = spec.Add(d.pods, spec.Times(inner.pods, p.count))
	for _, set := range d.job.PodSets[first:] {
		set.Count, set.Origin.Line, set.Origin.CountField = set.Count*p.count, d.origin(p.at).Line, ""
		if name != "" {
			set.Name = strings.TrimSuffix(p.name+"-"+set.Name, "-"+fit.MainSet)
		}
		if p.count > 1 {
			set.VaryingLabels = slices.Concat(set.VaryingLabels, p.varying)
		}
	}
	d.job.PodSets = slices.DeleteFunc(d.job.PodSets, func(set *fit.PodSet) bool { return set.Count == 0 })
	d.job.Rollout = nil
	return nil
}

func (d *declared) addRollout() {
	update := d.Update
	switch {
	case update == nil || !valueOf(d, d.scope, update.When, true):
		return
	case valueOf(d, d.scope, update.AllAtOnce, update.Replicas == nil):
		d.job.Rollout = fit.AllAtOnce()
	default:
		settings := rollingUpdate{
			MaxSurge:       valueOf[*intstr.IntOrString](d, d.scope, update.MaxSurge, nil),
			MaxUnavailable: valueOf[*intstr.IntOrString](d, d.scope, update.MaxUnavailable, nil),
		}
		d.job.Rollout = settings.rollout(valueOf(d, d.scope, update.Replicas, int64(1)), intstr.FromInt(0), intstr.FromInt(0))
	}
	d.job.Rollout.ReplicaLabel, d.job.Rollout.IsAtWorst = update.ReplicaLabel, update.IsAtWorst
}

// checkFields names the fields of the spec that are nearly one which the declaration reads.
// Of a shipped kind it also names a pod, or a pod's field, that has been put there. A user's declaration is taken at its word.
func (d *declared) checkFields(kind *kinds.Kind) {
	var read []string
	for _, expression := range d.Expressions() {
		for _, path := range expression.Paths() {
			if rest, isOfSpec := strings.CutPrefix(path, "self/spec/"); isOfSpec {
				read = append(read, strings.Split(rest, "/")[0])
			}
		}
	}
	var whole struct {
		Spec map[string]jsontext.Value `json:"spec"`
	}
	_ = d.decode(&whole) // A spec that is no map has failed an expression.
	var found []reason.UnknownField
	for _, name := range slices.Sorted(maps.Keys(whole.Spec)) {
		meant, isNear := spec.Mistyped(name, read)
		holdsPod := kind.IsShipped && len(kind.Sets) > 0 && bytes.Contains(whole.Spec[name], []byte(`"containers"`))

		switch {
		case slices.Contains(read, name):
		case isNear && whole.Spec[meant] == nil:
			found = append(found, reason.UnknownField{Path: "/spec/" + name, Meant: meant})
		case holdsPod, kind.IsBuiltIn() && slices.Contains(fixedFields, name):
			found = append(found, reason.UnknownField{Path: "/spec/" + name, Meant: anotherParent})
		}
	}
	d.job.Unchecked = append(d.job.Unchecked, d.placed("", found)...)
}

// madeClaims are those that the object's controller would create.
func (o *Object) madeClaims(objects *inventory.Inventory, namespace string) (edits []inventory.Edit) {
	kind := o.kind()
	isNested := slices.ContainsFunc(kind.Sets, func(set kinds.PodSet) bool { return set.As != "" })
	if kind.Claims == nil && !isNested {
		return nil
	}
	// Jobs evaluates the same object again, and reports what fails.
	namespace = cmp.Or(o.Metadata.Namespace, namespace)
	scope, _ := o.scopeIn(objects, namespace, o.Name())
	claims, _ := kinds.ValueOf[[]*corev1.PersistentVolumeClaim](scope, kind.Claims, nil)
	for _, claim := range claims {
		made := &inventory.VolumeClaim{Spec: claim.Spec}
		made.Name, made.Namespace = claim.Name, namespace
		edits = append(edits, inventory.Put(inventory.VolumeClaimKind, made, o.Where()))
	}
	for _, set := range kind.Sets {
		entries, _ := scope.Entries(set.Each)
		for _, entry := range entries {
			if isOn, _ := kinds.ValueOf(entry.Scope, set.When, true); isOn && set.As != "" {
				text, _ := entry.Evaluate(set.Spec)
				if inner, err := o.inner(set.As, text, entry.Name); err == nil {
					edits = append(edits, inner.madeClaims(objects, namespace)...)
				}
			}
		}
	}
	return edits
}
