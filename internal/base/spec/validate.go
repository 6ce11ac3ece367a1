package spec

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
)

// MaxCount bounds cards in a pod and instances of a spec.
const MaxCount = 1_000_000_000

// Problem is a broken rule.
type Problem struct {
	// Field is the Terraform argument at fault, with dots for nesting. It is empty for the whole object.
	Field string
	// Reads lists the other arguments that the rule looked at. While one is unknown, the rule proves nothing.
	Reads []string
	Err   error
}

// Problems lists every broken rule of one object.
type Problems []Problem

func (p *Problems) add(field string, err error, reads ...string) {
	if err != nil {
		*p = append(*p, Problem{Field: field, Reads: reads, Err: err})
	}
}

// Under returns the problems as those of an object nested in the argument parent.
func (p Problems) Under(parent string) Problems {
	var nested Problems
	for _, problem := range p {
		var reads []string
		for _, field := range problem.Reads {
			reads = append(reads, parent+"."+field)
		}
		nested.add(strings.TrimSuffix(parent+"."+problem.Field, "."), problem.Err, reads...)
	}
	return nested
}

// Err joins the problems. It is nil where there are none.
func (p Problems) Err() error {
	var errs []error
	for _, problem := range p {
		if problem.Field == "" {
			errs = append(errs, problem.Err)
		} else {
			errs = append(errs, fmt.Errorf("%s: %w", problem.Field, problem.Err))
		}
	}
	return errors.Join(errs...)
}

// Validate checks the metric. Its name may be empty, as in a fit check that uses no catalog.
func (m Metric) Validate() Problems {
	var problems Problems
	if m.Name != "" {
		problems.add("name", CheckName(m.Name))
	}
	problems.add("k8s_key", checkExtendedKey(m.K8sKey))
	if m.SelectorKey != "" {
		problems.add("selector_key", checkLabelKey(m.SelectorKey))
	}
	for _, value := range m.SelectorValues {
		// With no key the values are AIHC card models, which are free text.
		if m.SelectorKey != "" {
			problems.add("selector_values", checkLabelValue(value))
		} else if value == "" {
			problems.add("selector_values", errors.New("one of them is empty; remove it"), "selector_key")
		}
	}
	if m.MaxPerPod != 0 {
		problems.add("max_per_pod", CheckCount(m.MaxPerPod))
	}
	return problems
}

// CheckCount accepts a number of cards or instances.
func CheckCount(count int64) error {
	if count < 1 || count > MaxCount {
		return fmt.Errorf("%d is out of range; give a whole number from 1 to %d, or leave it out", count, MaxCount)
	}
	return nil
}

// Validate checks each part on its own.
func (p PerCluster) Validate() Problems {
	var problems Problems
	if p.Accelerator != nil {
		problems = p.Accelerator.Validate().Under("accelerator")
	}
	for _, key := range slices.Sorted(maps.Keys(p.ExtraResources)) {
		problems.add("extra_resources", checkExtraResource(key, p.ExtraResources[key]))
	}
	for _, key := range slices.Sorted(maps.Keys(p.NodeSelector)) {
		problems.add("node_selector", errors.Join(checkLabelKey(key), checkLabelValue(p.NodeSelector[key])))
	}
	for _, toleration := range p.Tolerations {
		_, err := ParseToleration(toleration)
		problems.add("tolerations", err)
	}
	problems.add("runtime_class", checkObjectName(ptr.Deref(p.RuntimeClass, "")))
	problems.add("priority_class", checkObjectName(ptr.Deref(p.PriorityClass, "")))
	problems.add("scheduler_name", checkObjectName(ptr.Deref(p.SchedulerName, "")))
	return problems
}

func checkExtraResource(key string, quantity Quantity) error {
	pageSize, err := int64(1), error(nil)
	if isHugePages(key) {
		pageSize, err = hugePageSize(key)
	} else {
		err = checkExtendedKey(key)
	}
	if err != nil {
		return err
	}
	amount, err := quantity.Amount(key)
	if err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	if amount%pageSize != 0 {
		return fmt.Errorf("%s: %q is not a whole number of pages; give a size such as %q",
			key, quantity, Readable(key, (amount/pageSize+1)*pageSize))
	}
	return nil
}

// Validate checks the spec. Its name may be empty, as in a fit check that uses no catalog.
func (s Spec) Validate() Problems {
	problems := s.PerCluster.Validate()
	if s.Name != "" {
		problems.add("name", CheckName(s.Name))
	}
	amount := func(field, key string, quantity Quantity) int64 {
		if quantity == "" {
			return 0
		}
		amount, err := quantity.Amount(key)
		problems.add(field, err)
		return amount
	}
	limit := func(key string, request, limit Quantity) {
		if limit == "" || limit == NoLimit {
			return
		}
		field := key + "_limit"
		requested, _ := request.Amount(key)
		if limited := amount(field, key, limit); request == "" {
			problems.add(field, fmt.Errorf("it limits nothing that the spec requests; set %s too", key), key)
		} else if limited > 0 && limited < requested {
			problems.add(
				field,
				fmt.Errorf("%q is below the request of %q; raise it, lower %s, or write %q", limit, request, key, NoLimit),
				key,
			)
		}
	}
	limit(CPU, s.CPU, s.CPULimit)
	limit(Memory, s.Memory, s.MemoryLimit)
	amount("cpu", CPU, s.CPU)
	amount("ephemeral_storage", EphemeralStorage, s.EphemeralStorage)
	memory := amount("memory", Memory, s.Memory)
	shared := amount("shared_memory", Memory, s.SharedMemory)
	if shared > memory && (memory > 0 || s.Memory == "") {
		problems.add(
			"shared_memory",
			fmt.Errorf("it counts inside memory; set memory to at least %q, or ask for less", s.SharedMemory),
			"memory",
		)
	}
	if s.AcceleratorCount != 0 {
		problems.add("accelerator_count", CheckCount(s.AcceleratorCount))
		if s.Accelerator == nil {
			problems.add("accelerator_count", errors.New("it counts nothing; set accelerator, or leave the count out"), "accelerator")
		}
	}
	for _, scenario := range s.Scenarios {
		problems.add("scenarios", CheckScenario(scenario))
	}
	return append(problems, s.validateCombination()...)
}

// CheckScenario accepts one of Scenarios.
func CheckScenario(scenario string) error {
	if !slices.Contains(Scenarios(), scenario) {
		return fmt.Errorf("%q is not a scenario; use one of %s", scenario, strings.Join(Nearest(scenario, Scenarios()), ", "))
	}
	return nil
}

// validateCombination holds the rules that an offer's overrides can break.
func (s Spec) validateCombination() Problems {
	var problems Problems
	if s.Accelerator != nil && s.ExtraResources[s.Accelerator.K8sKey] != "" {
		problems.add("extra_resources", fmt.Errorf("%q is the accelerator's key; set accelerator_count instead", s.Accelerator.K8sKey))
	}
	if s.CPU != "" || s.Memory != "" {
		return problems
	}
	if slices.ContainsFunc(slices.Collect(maps.Keys(s.ExtraResources)), isHugePages) {
		problems.add(
			"extra_resources",
			errors.New("a pod with huge pages must also request CPU or memory; set cpu or memory"),
			"cpu",
			"memory",
		)
	}
	if s.EphemeralStorage == "" && s.Accelerator == nil && len(s.ExtraResources) == 0 {
		problems.add("", errors.New("the spec asks for nothing; set cpu, memory, ephemeral_storage, accelerator or extra_resources"),
			"cpu", "memory", "ephemeral_storage", "accelerator", "extra_resources")
	}
	return problems
}

// Validate checks the offer and the spec that it holds.
func (o Offer) Validate() Problems {
	problems := append(o.Accepted.Validate().Under("spec"), o.Overrides.Validate()...)
	if len(problems) == 0 {
		for _, problem := range o.Effective().validateCombination() {
			problems.add(problem.Field, problem.Err, "spec.cpu", "spec.memory", "accelerator", "extra_resources")
		}
	}
	problems = append(problems, o.Scope.Validate()...)
	problems.add("min_instances", CheckCount(o.MinInstances))
	if o.OnMismatch != MismatchError && o.OnMismatch != MismatchWarn {
		problems.add("on_mismatch", fmt.Errorf("%q is neither %q nor %q", o.OnMismatch, MismatchError, MismatchWarn))
	}
	return problems
}

// Validate checks the names, and which of them go together.
func (s Scope) Validate() Problems {
	var problems Problems
	for _, name := range s.Namespaces {
		problems.add("namespaces", CheckNamespace(name))
	}
	problems.add("kueue_queue", checkObjectName(s.KueueQueue))
	if s.KueueQueue != "" && len(s.Namespaces) == 0 {
		problems.add("kueue_queue", errors.New("a LocalQueue is in a namespace; set namespaces to those that have this one"), "namespaces")
	}
	if len(s.KueueQueue) > maxNameLength {
		problems.add("kueue_queue", fmt.Errorf("a job names its queue in a label, which holds at most %d characters", maxNameLength))
	}
	problems.add("volcano_queue", checkObjectName(s.VolcanoQueue))
	problems.add("kai_queue", checkObjectName(s.KAIQueue))
	if len(s.KAIQueue) > maxNameLength {
		problems.add("kai_queue", fmt.Errorf("a job names its queue in a label, which holds at most %d characters", maxNameLength))
	}
	const oneQueue = "a job waits in one queue; keep one of kueue_queue, volcano_queue, kai_queue and aihc_queue"
	if s.KAIQueue != "" && s.KueueQueue+s.VolcanoQueue+s.AIHCQueue != "" {
		problems.add("kai_queue", errors.New(oneQueue))
	}
	if s.VolcanoQueue != "" && s.KueueQueue != "" {
		problems.add("volcano_queue", errors.New(oneQueue))
	}
	if s.AIHCQueue != "" && s.KueueQueue+s.VolcanoQueue != "" {
		problems.add("aihc_queue", errors.New(oneQueue))
	}
	if s.TopologyKey != "" {
		problems.add("topology_key", checkLabelKey(s.TopologyKey))
	}
	return problems
}
