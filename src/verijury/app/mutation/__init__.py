"""Mutation studies."""
