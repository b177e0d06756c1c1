"""A throwaway insurance company to try Secondkey on."""
