/** Types for the part of jStat that is used, since the package ships none. */

declare module "jstat" {
  const jStat: {
    studentt: { inv(p: number, degrees: number): number };
  };
  export default jStat;
}
