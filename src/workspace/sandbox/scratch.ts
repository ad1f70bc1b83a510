/** Where programs keep scratch files whatever `TMPDIR` says, as real paths. `systemTemp` is a real path too. */
export const fixedScratchFolders = (platform: string, systemTemp: string): ReadonlyArray<string> => {
  if (platform !== "darwin") return ["/dev/shm"];
  // A user's temp folder, T, has a twin for caches, C, without which Swift and clang cannot build modules.
  const userFolder = /^\/private\/var\/folders\/[^/]+\/[^/]+(?=\/T(\/|$))/.exec(systemTemp)?.[0];
  // TMPDIR is not /tmp there, yet scripts name /tmp, and the system's bash needs one of these two for a here-document.
  return ["/private/tmp", "/private/var/tmp", ...(userFolder ? [`${userFolder}/T`, `${userFolder}/C`] : [])];
};
