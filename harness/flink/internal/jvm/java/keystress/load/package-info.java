/**
 * The operators that keystress puts into a job to run it under load. They run on the TaskManagers, and have their Go
 * halves in package load.
 */
package keystress.load;
