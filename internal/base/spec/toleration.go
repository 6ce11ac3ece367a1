package spec

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// TaintEffects is every effect that a taint can have.
var TaintEffects = []string{
	string(corev1.TaintEffectNoSchedule), string(corev1.TaintEffectPreferNoSchedule), string(corev1.TaintEffectNoExecute),
}

// ParseToleration reads kubectl's taint syntax, key[=value][:effect]. What is left out matches anything.
func ParseToleration(text string) (corev1.Toleration, error) {
	rest, effect, hasEffect := strings.Cut(text, ":")
	key, value, hasValue := strings.Cut(rest, "=")
	if checkLabelKey(key) != nil || checkLabelValue(value) != nil {
		return corev1.Toleration{}, fmt.Errorf(`%q is not a toleration; write key[=value][:effect], like "sku=gpu:NoSchedule"`, text)
	}
	if hasEffect && !slices.Contains(TaintEffects, effect) {
		return corev1.Toleration{}, fmt.Errorf("%q has the effect %q, which is none of %s; try %q",
			text, effect, strings.Join(TaintEffects, ", "), rest+":"+Nearest(effect, TaintEffects)[0])
	}
	operator := corev1.TolerationOpExists
	if hasValue {
		operator = corev1.TolerationOpEqual
	}
	return corev1.Toleration{Key: key, Operator: operator, Value: value, Effect: corev1.TaintEffect(effect)}, nil
}

// FormatToleration is the inverse of ParseToleration.
func FormatToleration(toleration corev1.Toleration) string {
	text := toleration.Key
	if toleration.Operator != corev1.TolerationOpExists {
		text += "=" + toleration.Value
	}
	if toleration.Effect != "" {
		text += ":" + string(toleration.Effect)
	}
	return text
}

// TolerationOf tolerates exactly one taint.
func TolerationOf(taint corev1.Taint) corev1.Toleration {
	toleration := corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpExists, Effect: taint.Effect}
	if taint.Value != "" {
		toleration.Operator, toleration.Value = corev1.TolerationOpEqual, taint.Value
	}
	return toleration
}

// FormatTaints spells, in order, the toleration of each taint.
func FormatTaints(taints []corev1.Taint) []string {
	texts := make([]string, len(taints))
	for i, taint := range taints {
		texts[i] = FormatToleration(TolerationOf(taint))
	}
	return sortedSet(texts)
}

// ParseTaint reads kubectl's key[=value]:effect.
func ParseTaint(text string) (corev1.Taint, error) {
	toleration, err := ParseToleration(text)
	if err != nil || toleration.Effect == "" {
		return corev1.Taint{}, fmt.Errorf(
			`%q is not a taint; write key[=value]:effect, like "sku=gpu:NoSchedule", with one of the effects %s`,
			text,
			strings.Join(TaintEffects, ", "),
		)
	}
	return corev1.Taint{Key: toleration.Key, Value: toleration.Value, Effect: toleration.Effect}, nil
}
