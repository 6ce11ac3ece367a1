package reason

// VolumeTaken is a claim that names a volume which is not free.
type VolumeTaken struct {
	Claim, Volume Ref
	// By is empty for a volume that an earlier claim has released.
	By string
}

func (c VolumeTaken) Words(v Voice) Words {
	if c.By == "" {
		return v.found("The %s names the %s, which is Released and binds to no new claim.", c.Claim, c.Volume).
			fix("Remove the volume's claimRef, or name another.")
	}
	return v.found("The %s names the %s, which belongs to the claim %s.", c.Claim, c.Volume, c.By).fix("Name another, or use that claim.")
}

// VolumeUnsuited is a claim that names a volume which it would not be bound to.
type VolumeUnsuited struct{ Claim, Volume Ref }

func (c VolumeUnsuited) Words(v Voice) Words {
	return v.found("The %s is tied to the %s, which is smaller, or has another class, mode or access.", c.Claim, c.Volume).
		fix("Give the claim the volume's storageClassName, even if that is empty, and its size and modes.")
}
