import { OwnerBanner } from "../components/objects.tsx";
import { useWard } from "../live.ts";
import { Engines } from "./Engines.tsx";
import { PolicyGroup } from "./General.tsx";
import { PendingLessons, StoredLessons } from "./Lessons.tsx";

export function Memory() {
  const [council] = useWard().objects.Council;
  return (
    <>
      <PendingLessons />
      <Engines />
      {council && <OwnerBanner object={council} />}
      {council && <PolicyGroup council={council} group="memory" />}
      <StoredLessons />
    </>
  );
}
