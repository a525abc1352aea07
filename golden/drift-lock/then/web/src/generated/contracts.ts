export interface Tools {
